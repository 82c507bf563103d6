#pragma once

#include <array>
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

constexpr int kMostDevices = 64;

/// The state of the CPU devices, which the device interface and the CUDA runtime API both stand on. They share the
/// cores, and a fault.
class Machine {
 public:
  static Machine& instance();

  const DeviceInfo info;  ///< Of the first; the others differ only in their numbers.
  const int device_count;
  Heap heap;
  /// The CUDA limits that have an effect here.
  std::atomic<std::size_t> stack_bytes = 1024, kernel_heap_bytes = std::size_t{8} << 20;

  /// For each device, a bit for each peer whose memory its kernels may reach.
  std::array<std::atomic<std::uint64_t>, kMostDevices> peers{};
  /// Whether the kernels of `device` may use memory of this kind and owner.
  [[nodiscard]] bool reaches(int device, Heap::Kind kind, int owner) const;

  std::shared_ptr<Queue> make_queue(int device);
  /// The ends of the queues that have work left, on one device or on all.
  std::vector<Queue::Mark> unfinished(int device = kNoDevice);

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
  std::vector<std::pair<int, std::weak_ptr<Queue>>> queues_;
  std::optional<Error> fault_;
  std::string output_;
};

/// Beyond this, what kernels print is written out without waiting for the host.
constexpr std::size_t kMostHeldOutput = std::size_t{8} << 20;

}  // namespace anywarp::cpu
