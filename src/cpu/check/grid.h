#pragma once

#include <list>
#include <map>
#include <string>
#include <vector>

#include "cpu/check/block.h"
#include "cpu/check/session.h"

namespace anywarp::cpu::check {

/// One checked launch. Its blocks run on the calling thread, in the same order each time.
class Grid {
 public:
  /// Holds the session's lock for as long as it lives.
  Grid(Session& session, GridRun& run, std::string name);
  Grid(const Grid&) = delete;
  Grid& operator=(const Grid&) = delete;
  ~Grid();

  /// Runs all blocks. It may be abandoned, as it keeps nothing on the stack that needs a destructor.
  void work();

  static Block& running_block() { return *running_block_; }
  /// From the block's resumption on, accesses are its.
  void enter(Block& block);
  /// The block that made an access of this launch.
  [[nodiscard]] std::uint64_t block_at(Stamp access) const;

  [[nodiscard]] Shadow shadow_of(const Probe& origin, Shadow bytes) const {
    return (static_cast<Shadow>(&origin - kernel.probes.data()) << kShadowBytes) | bytes;
  }
  [[nodiscard]] Probe& origin_of(Shadow shadow) const {
    return kernel.probes[(shadow & ~kFromAbsentLane) >> kShadowBytes];
  }

  /// Adds to what the threads have seen in this round of turns. A round that is like an earlier one shows a wait.
  void note(std::uint64_t place, std::uint64_t value) {
    round_ += (((place * 0x9e3779b97f4a7c15) >> 7) ^ value) * 0xd6e8feb86659fd93 >> 3;
  }

  Session& session;
  GridRun& run;
  Probes& kernel;
  const std::string name;  ///< "reverse<<<1, 128>>>".
  Stamp launched = 0;
  Stamp floor = 0;  ///< For global memory.

  /// What has been released through an address, to any block or to one.
  using Channel = std::pair<std::uintptr_t, std::uint64_t>;
  static constexpr std::uint64_t kAnyBlock = UINT64_MAX;
  std::map<Channel, Knowledge> passed_on;

  bool has_block_fences = false;
  bool disordered = false;  ///< Threads have met wrongly, which was reported, so races and the like are no news.
  const Probe* disordered_at = nullptr;
  bool changed = false;  ///< In this round a store has changed memory, or a thread has ended.
  bool polled = false;

 private:
  struct Resident {
    std::unique_ptr<BlockMemory> memory;
    std::unique_ptr<Block> block;
    std::unique_ptr<ResidentBlock> fibers;
  };

  void admit();
  /// Gives each resident block a turn, and returns whether that changed nothing.
  bool round_is_idle();

  static inline Block* running_block_ = nullptr;

  std::scoped_lock<std::recursive_mutex> lock_;
  std::vector<std::pair<Stamp, std::uint64_t>> turns_;  ///< From when on which block ran.
  std::list<Resident> residents_, spare_;
  std::uint64_t admitted_ = 0;
  std::uint64_t round_ = 0;
  std::array<std::uint64_t, 8> recent_rounds_{};
  Context context_{};
};

}  // namespace anywarp::cpu::check
