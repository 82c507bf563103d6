#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <vector>

#include "anywarp/device.h"
#include "array/shape.h"

namespace anywarp::array {

class Context;

/// A stream, and how far it is known to come after others.
class Timeline : public std::enable_shared_from_this<Timeline> {
 public:
  Timeline(Context& context, std::shared_ptr<Stream> stream);

  /// Holds back later work until all that `other` has been given so far is done.
  void follow(Timeline& other);

  /// Call after giving it work. Waits if the work is on memory that the host may touch at any moment.
  void finish_for_host() {
    if (host_waits() && host_waits_.exchange(false)) stream->synchronize();
  }
  [[nodiscard]] bool host_waits() const { return host_waits_; }

  Context& context;
  const std::shared_ptr<Stream> stream;

 private:
  friend class Block;

  std::atomic<bool> host_waits_ = false;
  std::uint64_t id_;
  std::uint64_t epoch_ = 1;                          ///< Grows each time that another follows this.
  std::map<std::uint64_t, std::uint64_t> followed_;  ///< The last epoch of each other that this comes after.
};

/// Memory, and what each stream has done with it. This orders streams wherever their work conflicts, and only there.
class Block {
 public:
  explicit Block(Memory memory) : memory(std::move(memory)) {}

  /// Call just before `timeline` is given work on these bytes.
  void use(Timeline& timeline, std::pair<Size, Size> range, bool writes);
  [[nodiscard]] bool used_only_by(const Timeline& timeline) const;
  /// Events that are done when all work on it so far is.
  [[nodiscard]] std::vector<std::shared_ptr<Event>> record_uses() const;

  const Memory memory;
  bool seen_by_host = false;  ///< It is shared with a library that knows nothing of streams.
  std::uint64_t check = 0;    ///< The number of the check that it was made under, if any.

 private:
  struct Use {
    std::shared_ptr<Timeline> timeline;
    std::uint64_t epoch;
    Size begin, end;
    bool writes;
  };
  std::vector<Use> uses_;  ///< For each stream, the hull of its reads and that of its writes.
};

}  // namespace anywarp::array
