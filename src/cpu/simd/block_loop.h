#pragma once

#include "cpu/simd/geometry.h"
#include "cpu/simd/split_barriers.h"

namespace anywarp::cpu {

/// Builds the kernel's `SimdEntry`: the loops over blocks, over the phases between barriers, and over warps.
llvm::Function& build_block_loop(llvm::Function& warp, const Geometry& geometry, const Pauses& pauses,
                                 const Traits& traits, std::size_t shared_bytes);

}  // namespace anywarp::cpu
