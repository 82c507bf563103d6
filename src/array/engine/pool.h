#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include "array/engine/timeline.h"

namespace anywarp::array {

/// Keeps a device's released memory for reuse, since asking the device is slow and waits for it. A block may be reused
/// while work on it is still queued, as it remembers that work.
class Pool {
 public:
  explicit Pool(Device& device) : device_(device) {}

  /// Throws `out_of_memory`, with what was asked for and what is held.
  std::unique_ptr<Block> take(std::size_t bytes, const Timeline& timeline);
  void give_back(std::unique_ptr<Block> block);
  /// Releases memory that is not the pool's, once the work on it is done.
  void retire(std::unique_ptr<Block> block) noexcept;
  /// Does that for whatever is done by now. Other libraries' code may run.
  void release_retired();
  /// Waits for the device, and returns all that is kept for reuse to it.
  void release_spare();

  std::size_t used_bytes = 0, spare_bytes = 0;
  /// The number of the running check, or zero. Under one, a block has the size asked for, starts as `kUnwrittenWord`,
  /// and is not reused.
  static inline std::uint64_t check = 0;

 private:
  struct Retired {
    std::unique_ptr<Block> block;
    std::vector<std::shared_ptr<Event>> events;
    bool is_own = false;

    [[nodiscard]] bool done() const;
  };

  Device& device_;
  std::unordered_map<std::size_t, std::vector<std::unique_ptr<Block>>> spare_;  ///< By size.
  std::vector<Retired> retired_;
};

}  // namespace anywarp::array
