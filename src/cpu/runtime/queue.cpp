#include "cpu/runtime/queue.h"

#include <algorithm>

#include "base/platform/threads.h"
#include "cpu/runtime/machine.h"
#include "cpu/runtime/workers.h"
#include "device/interruption.h"

namespace anywarp::cpu {
namespace {

constexpr std::uint64_t kMostPending = 4096;
constexpr std::chrono::seconds kIdleLifetime{2};
constexpr std::chrono::milliseconds kInterruptionPeriod{50};

thread_local std::uint64_t served = 0;

}  // namespace

std::uint64_t Queue::running_number() { return served; }

void Queue::Mark::wait() const {
  if (!queue) return;
  queue->finish(tasks);
  if (watcher) watcher->follow(*this);
}

void Queue::finish(std::uint64_t tasks) {
  if (poll_briefly([&] { return finished_ >= tasks; })) return;
  std::unique_lock lock(mutex_);
  while (finished_ < tasks) {
    first_awaited_ = std::min(first_awaited_, tasks);
    if (progressed_.wait_for(lock, kInterruptionPeriod) == std::cv_status::no_timeout) continue;
    lock.unlock();
    try {
      check_interruption();
    } catch (...) {
      Machine::instance().interrupt();
      throw;
    }
    lock.lock();
  }
}

void Queue::submit(Task task) {
  if (const std::uint64_t finished = finished_; submitted_ - finished >= kMostPending) {
    finish(finished + (kMostPending / 2));
  }
  if (watcher) task = watcher->watch(shared_from_this(), std::move(task));
  {
    const std::scoped_lock lock(mutex_);
    if (!has_thread_)
      platform::start_thread("anywarp stream", kWorkerStackBytes, [self = shared_from_this()] { self->serve(); });
    has_thread_ = true;
    tasks_.push_back(std::move(task));
    ++submitted_;
  }
  posted_.notify_one();
  if (watcher) finish(submitted_);
}

void Queue::wait_for(const Mark& mark) {
  if (mark.reached() || mark.queue.get() == this) return;
  if (watcher) mark.queue->finish(mark.tasks);  // A watched task must not keep others from running.
  submit([mark] { mark.wait(); });
}

Queue::Stamp Queue::stamp() {
  const auto time = std::make_shared<std::chrono::steady_clock::time_point>(std::chrono::steady_clock::now());
  if (Mark now = end(); now.reached()) return {std::move(now), time};
  submit([time] { *time = std::chrono::steady_clock::now(); });
  return {end(), time};
}

void Queue::serve() {
  platform::use_ieee_arithmetic();
  served = number;
  for (;;) {
    poll_briefly([&] { return submitted_ > finished_; });
    std::unique_lock lock(mutex_);
    if (!posted_.wait_for(lock, kIdleLifetime, [&] { return !tasks_.empty(); })) {
      has_thread_ = false;
      return;
    }
    Task task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    task();
    task = nullptr;  // What it held is released before anyone learns that it has finished.
    lock.lock();
    if (++finished_ < first_awaited_) continue;
    first_awaited_ = UINT64_MAX;
    progressed_.notify_all();
  }
}

}  // namespace anywarp::cpu
