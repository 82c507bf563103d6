#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "anywarp/device.h"
#include "cpu/runtime/heap.h"
#include "cpu/runtime/queue.h"

namespace anywarp::cpu {

/// The state of the CPU device, which the device interface and the CUDA runtime API both stand on.
class Machine {
 public:
  static Machine& instance();

  const DeviceInfo info;
  Heap heap;
  /// The CUDA limits that have an effect here.
  std::atomic<std::size_t> stack_bytes = 1024, kernel_heap_bytes = std::size_t{8} << 20;

  std::shared_ptr<Queue> make_queue();
  /// The ends of all queues that have work left.
  std::vector<Queue::Mark> unfinished();

  /// Kernels do not start from now until the fault is taken. Only the first is kept.
  void raise(const Error& fault);
  [[nodiscard]] std::optional<ErrorKind> fault_kind();
  /// Stops the kernels launched so far, but for trusted ones. Each compares `interruptions` with its own.
  void interrupt();
  std::atomic<std::uint64_t> interruptions = 0, stoppable_runs = 0;

  void print(const std::string& text);
  /// What every call that waits ends with: writes out what kernels have printed, and takes the fault if there is one.
  std::optional<Error> settle();

 private:
  Machine();
  void flush_output();

  std::mutex mutex_;
  std::vector<std::weak_ptr<Queue>> queues_;
  std::optional<Error> fault_;
  std::string output_;
};

/// Beyond this, what kernels print is written out without waiting for the host.
constexpr std::size_t kMostHeldOutput = std::size_t{8} << 20;

}  // namespace anywarp::cpu
