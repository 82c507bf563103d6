#pragma once

#include <llvm/IR/Function.h>

#include "cpu/abi.h"
#include "device/portable.h"

namespace anywarp::cpu::opencl_c {

/// Writes a thread that narrow.h's steps have been through as a kernel, with a variable for each value and a `goto` for
/// each branch. The device's own compiler finds the structure again. Throws a `Refusal`.
///
/// OpenCL needs every thread of a block at each barrier, where CUDA counts those that have returned as arrived. If
/// `has_divergent_barrier`, all barriers become one in a loop, which threads attend until the last is done.
OpenclText print(llvm::Function& thread, const KernelSummary& kernel, std::vector<std::string> failures, bool strict);

}  // namespace anywarp::cpu::opencl_c
