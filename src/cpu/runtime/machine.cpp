#include "cpu/runtime/machine.h"

#include <cstdio>
#include <thread>

#include "base/fail.h"
#include "base/settings.h"
#include "cpu/abi.h"
#include "cpu/runtime/workers.h"

namespace anywarp::cpu {
namespace {

/// The limits are those of compute capability 8.0.
DeviceInfo describe() {
  DeviceInfo info;
  info.id = "cpu";
  info.name = fmt::format("anywarp CPU device ({})", platform::processor_name());
  info.memory_bytes = platform::total_memory();
  info.compute_major = 8;
  info.multiprocessors = static_cast<int>(worker_count());
  info.warp_size = kWarpSize;
  info.max_threads_per_block = 1024;
  info.max_block = {1024, 1024, 64};
  info.max_grid = {0x7fffffff, 0xffff, 0xffff};
  info.shared_bytes_per_block = kStaticSharedLimit;
  info.max_shared_bytes_per_block = kSharedLimit;
  info.constant_bytes = kConstantLimit;
  info.threads_are_lanes = true;
  return info;
}

}  // namespace

Machine::Machine()
    : info(describe()),
      device_count(static_cast<int>(number_setting("ANYWARP_CPU_DEVICES", kMostDevices).value_or(1))) {}

Machine& Machine::instance() {
  static Machine& machine = *new Machine;  // Streams and static destructors may use it to the very end.
  return machine;
}

bool Machine::reaches(int device, Heap::Kind kind, int owner) const {
  const bool is_devices_own = kind == Heap::Kind::device || kind == Heap::Kind::variable;
  return !is_devices_own || owner == kNoDevice || owner == device || (peers.at(device) >> owner & 1) != 0;
}

std::shared_ptr<Queue> Machine::make_queue(int device) {
  auto queue = std::make_shared<Queue>();
  const std::scoped_lock lock(mutex_);
  std::erase_if(queues_, [](const auto& old) { return old.second.expired(); });
  queues_.emplace_back(device, queue);
  return queue;
}

std::vector<Queue::Mark> Machine::unfinished(int device) {
  const std::scoped_lock lock(mutex_);
  std::vector<Queue::Mark> marks;
  for (const auto& [owner, known] : queues_) {
    if (device != kNoDevice && owner != device) continue;
    if (const auto queue = known.lock(); queue && !queue->end().reached()) marks.push_back(queue->end());
  }
  return marks;
}

void Machine::raise(const Error& fault) {
  const std::scoped_lock lock(mutex_);
  if (!fault_) fault_ = fault;
}

std::optional<ErrorKind> Machine::fault_kind() {
  const std::scoped_lock lock(mutex_);
  return fault_ ? std::optional(fault_->kind()) : std::nullopt;
}

void Machine::interrupt() {
  ++interruptions;
  // A thread can stop only while it is in the kernel's own code, so it is asked until it is found there.
  while (stoppable_runs > 0) {
    platform::prod_guarded_threads();
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
}

void Machine::flush_output() {
  if (output_.empty()) return;
  std::fwrite(output_.data(), 1, output_.size(), stdout);
  std::fflush(stdout);
  output_.clear();
}

void Machine::print(const std::string& text) {
  const std::scoped_lock lock(mutex_);
  output_ += text;
  if (output_.size() >= kMostHeldOutput) flush_output();
}

std::optional<Error> Machine::settle() {
  const std::scoped_lock lock(mutex_);
  flush_output();
  return std::exchange(fault_, std::nullopt);
}

}  // namespace anywarp::cpu
