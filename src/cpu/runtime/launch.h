#pragma once

#include <span>

#include "cpu/runtime/loaded_module.h"
#include "cpu/runtime/queue.h"

namespace anywarp::cpu {

/// Compiles what the launch needs, copies its arguments, and returns the task that runs it, any number of times.
/// The shape is within the device's limits. Throws `launch_limit` if it is beyond the kernel's own.
Task prepare_launch(const CpuKernel& kernel, const LaunchShape& shape, void* const* arguments);

/// How many blocks of this size one multiprocessor of compute capability 8.0 holds, registers aside.
unsigned resident_blocks(std::uint64_t threads, std::size_t shared_bytes);

/// How many such blocks may wait for each other.
std::uint64_t most_resident_blocks(std::uint64_t threads, std::size_t shared_bytes);

std::uint64_t most_cooperative_blocks(const CpuKernel& kernel, const LaunchShape& shape);

}  // namespace anywarp::cpu
