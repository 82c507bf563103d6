#pragma once

#include <llvm/IR/Module.h>

#include "cpu/lower/module_layout.h"

namespace anywarp::cpu {

/// Makes every function of `module` run as one thread of a `ScalarBlock`: registers and shared memory come from the
/// thread's context, and each place where lanes meet or wait calls the scheduler with its number in `BlockOrder`.
/// Functions that can recurse check the stack.
KernelFacts lower_threads(llvm::Module& module, const SharedLayout& shared);

}  // namespace anywarp::cpu
