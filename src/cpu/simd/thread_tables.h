#pragma once

#include <llvm/IR/Function.h>

#include "cpu/simd/geometry.h"

namespace anywarp::cpu {

/// Works out, for every thread of the block, the values that depend on `threadIdx` alone. One that is the same
/// throughout each warp, as `tid < 128` or a warp's number in a 2-D block, becomes a look-up by warp, and so uniform.
/// One that counts the threads in order becomes the warp's start plus the lane, whatever the block's shape.
void tabulate_thread_values(llvm::Function& thread, const Geometry& geometry);

}  // namespace anywarp::cpu
