#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>

namespace anywarp::cpu {

using Task = std::function<void()>;

class QueueWatcher;

/// Tasks that run in order on a thread of their own: what a stream is on the CPU. The thread starts with the first
/// task and ends when it has been idle for a while, so a queue needs no closing.
class Queue : public std::enable_shared_from_this<Queue> {
 public:
  /// The point after some of a queue's tasks. A default one has been reached.
  struct Mark {
    std::shared_ptr<Queue> queue;
    std::uint64_t tasks = 0;

    [[nodiscard]] bool reached() const { return !queue || (watcher ? queue->awaited : queue->finished_) >= tasks; }
    void wait() const;
  };

  /// Waits while the queue is full. `task` must not throw.
  void submit(Task task);
  /// Holds back later tasks until `mark` is reached.
  void wait_for(const Mark& mark);
  [[nodiscard]] Mark end() { return {shared_from_this(), submitted_}; }

  /// A mark, and the time at which it was reached, which may be read from then on.
  struct Stamp {
    Mark mark;
    std::shared_ptr<std::chrono::steady_clock::time_point> time;
  };
  Stamp stamp();

  /// Set before any queue is used. With one, `submit` returns only when its task is done, and a mark counts as reached
  /// only once the watcher has raised `awaited`.
  static inline QueueWatcher* watcher = nullptr;
  std::atomic<std::uint64_t> awaited = 0;
  const std::uint64_t number = ++made_;
  /// That of the queue whose task this thread is running; zero for any other thread.
  static std::uint64_t running_number();

 private:
  static inline std::atomic<std::uint64_t> made_ = 0;

  void finish(std::uint64_t tasks);
  void serve();

  std::mutex mutex_;
  std::condition_variable posted_, progressed_;
  std::deque<Task> tasks_;
  std::atomic<std::uint64_t> submitted_ = 0, finished_ = 0;
  std::uint64_t first_awaited_ = UINT64_MAX;  ///< Sleepers are woken no sooner than this.
  bool has_thread_ = false;
};

class QueueWatcher {
 public:
  virtual ~QueueWatcher() = default;
  /// Returns what is to run in the task's place.
  virtual Task watch(std::shared_ptr<Queue> queue, Task task) = 0;
  /// The running task, or if there is none the host, has waited for `mark`.
  virtual void follow(const Queue::Mark& mark) = 0;
};

}  // namespace anywarp::cpu
