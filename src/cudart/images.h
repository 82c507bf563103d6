/// The device code that the program's files have registered, found by the host's addresses for kernels and variables.
/// A file's code is loaded on a device when it is first needed; all relocatable files are joined into one module.
#pragma once

#include <atomic>
#include <cstddef>
#include <span>

#include "cpu/runtime/loaded_module.h"

namespace anywarp::cudart {

struct RegisteredKernel {
  cpu::CpuKernel kernel;
  std::atomic<int> max_dynamic_shared;
  std::atomic<int> preferred_carveout = -1;
};

RegisteredKernel& find_kernel(const void* host_function);
std::span<std::byte> find_variable(const void* host_variable);
void reset_variables();

}  // namespace anywarp::cudart
