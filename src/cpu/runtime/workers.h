/// The threads that help a stream's own thread with a launch or a large copy.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>

#include "base/platform/processor.h"

namespace anywarp::cpu {

/// The stack of each thread that runs kernels. It takes memory only as far as it is used.
constexpr std::size_t kWorkerStackBytes = std::size_t{64} << 20;

/// `ANYWARP_CPU_THREADS`, or the cores that the process may use.
unsigned worker_count();

/// Runs `work` on this thread and on up to `most - 1` others that are free meanwhile. It must not throw, and any one
/// call of it must be able to finish the job alone.
void share_work(std::uint64_t most, const std::function<void()>& work);

void copy_in_parallel(std::byte* to, const std::byte* from, std::size_t bytes);
void fill_in_parallel(std::byte* to, std::uint8_t value, std::size_t bytes);

/// Polls for about as long as falling asleep and being woken would take, and returns whether `ready` came true.
template <typename Condition>
bool poll_briefly(Condition ready) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::microseconds(30);
  while (!ready()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    platform::relax();
  }
  return true;
}

}  // namespace anywarp::cpu
