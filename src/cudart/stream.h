/// CUDA's streams over the CPU device's queues: the default stream's ordering, events, and capture into graphs.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "cpu/runtime/queue.h"
#include "cudart/graph.h"

namespace anywarp::cudart {

struct Capture;

/// The nodes that a point in a capture comes right after.
using CapturePoint = std::vector<Node*>;

struct Event {
  unsigned flags = 0;
  int device = current_device();
  std::optional<cpu::Queue::Stamp> stamp;
  std::shared_ptr<Capture> capture;  ///< Set instead of `stamp` if it was last recorded in a capture.
  CapturePoint point;
};

class Stream : public std::enable_shared_from_this<Stream> {
 public:
  static std::shared_ptr<Stream> create(unsigned flags, int priority);
  /// Any handle, the current device's default streams' included.
  static std::shared_ptr<Stream> from(cudaStream_t handle);

  static std::shared_ptr<Stream> legacy_of(int device);

  Stream(int device, unsigned flags, int priority);

  const int device;
  const unsigned flags;
  const int priority;
  cudaAccessPolicyWindow cache_hint{};  ///< Only remembered.

  void submit(Work work);
  void submit(cpu::Task task, cudaGraphNodeType type) { submit({type, std::move(task)}); }
  void record(Event& event);
  void wait_for(const Event& event);
  [[nodiscard]] bool busy();
  /// Throws a kernel's fault.
  void synchronize();

  void begin_capture();
  std::shared_ptr<Graph> end_capture();
  [[nodiscard]] cudaStreamCaptureStatus capture_status() const;

 private:
  /// What the next work here comes after, in other streams: the legacy stream and the blocking ones wait for each
  /// other.
  std::vector<cpu::Queue::Mark> implicit_dependencies();
  std::vector<cpu::Queue::Mark> outstanding();
  void check_capture() const;

  std::shared_ptr<cpu::Queue> queue_;
  std::shared_ptr<Capture> capture_;
  CapturePoint point_;
};

/// The last record of an event, which is safe to read while other threads record it.
Event snapshot(cudaEvent_t handle);
Event snapshot(const Event& event);

void synchronize_device(int device = current_device());
void use_per_thread_streams();

using StreamHandles = Handles<cudaStream_t, Stream>;
using EventHandles = Handles<cudaEvent_t, Event>;

}  // namespace anywarp::cudart
