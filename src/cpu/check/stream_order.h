#pragma once

#include <deque>
#include <map>
#include <string>

#include "cpu/check/sites.h"
#include "cpu/check/stamp.h"
#include "cpu/runtime/queue.h"

namespace anywarp::cpu::check {

/// Which of a program's operations come after which. Under the checker each is done by the time that its call returns,
/// so only this tells what a GPU would have been free to do. All host threads count as one.
class StreamOrder {
 public:
  struct Operation {
    Stamp start = 0, end = UINT64_MAX;
    std::string name;
    const HostSite* site = nullptr;
    std::map<std::uint64_t, std::uint64_t> after;  ///< For each queue's number, how many of its tasks; itself included.
  };

  /// Between these two, questions are about `operation`, the next of `queue`. At other times they are about the host.
  void begin(const std::shared_ptr<Queue>& queue, Operation operation);
  void end(Stamp now);
  /// Null for the host.
  [[nodiscard]] Operation* current() const { return current_; }

  /// The current operation, or the host, has waited for `mark`.
  void follow(const Queue::Mark& mark);
  /// The same, for the operation that ran at this time.
  void follow(Stamp time);

  /// All before this time is known to come first.
  [[nodiscard]] Stamp settled() const { return settled_; }
  /// The operation that ran at this time, unless that is known to come first.
  [[nodiscard]] const Operation* unordered(Stamp time) const;
  /// The same as `settled`, but for the host.
  [[nodiscard]] Stamp oldest() const;

 private:
  /// The operations of one queue that the host has not waited for.
  struct Pending {
    std::shared_ptr<Queue> queue;  ///< Kept, so that waiting for the device covers a stream that was destroyed.
    std::uint64_t awaited = 0;
    std::deque<Operation> operations;
  };

  void follow(const Operation& earlier);
  [[nodiscard]] std::size_t count_before(std::uint64_t queue, const Pending& pending) const;
  void settle();

  std::map<std::uint64_t, Pending> pending_;
  Operation* current_ = nullptr;
  Stamp settled_ = UINT64_MAX;
};

}  // namespace anywarp::cpu::check
