#pragma once

#include <atomic>
#include <chrono>

namespace anywarp {

/// Adds its own lifetime to a count of seconds.
class Stopwatch {
 public:
  explicit Stopwatch(std::atomic<double>& seconds) : seconds_(seconds) {}
  Stopwatch(const Stopwatch&) = delete;
  Stopwatch& operator=(const Stopwatch&) = delete;
  ~Stopwatch() { seconds_ += std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }

 private:
  std::atomic<double>& seconds_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// What this process has spent on compiling kernels, or on loading them from the cache.
std::atomic<double>& compile_seconds();

}  // namespace anywarp
