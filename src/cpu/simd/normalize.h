/// Brings a thread's code into the few forms that the vectoriser knows.
#pragma once

#include <llvm/IR/Function.h>

#include "cpu/simd/geometry.h"

namespace anywarp::cpu {

/// Turns short copies and fills into loads and stores. Gives each local array room for a whole warp, with the lanes'
/// elements side by side where its accesses allow, so that a common index gives one contiguous access.
void simplify_memory_accesses(llvm::Function& thread, const Geometry& geometry);

/// Leaves two-way branches, natural loops in LCSSA form, and one empty block that returns.
void normalize_control_flow(llvm::Function& thread);

}  // namespace anywarp::cpu
