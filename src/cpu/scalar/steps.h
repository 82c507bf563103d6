#pragma once

#include <llvm/IR/Module.h>

#include "cpu/abi.h"

namespace anywarp::cpu {

/// If threads meet only at barriers and keep nothing on their stacks, makes the lowered entry a `SteppedEntry`, which
/// needs no fibers, and says so in `facts`.
void make_steps(llvm::Module& module, KernelFacts& facts);

}  // namespace anywarp::cpu
