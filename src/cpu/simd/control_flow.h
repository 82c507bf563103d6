#pragma once

#include "cpu/lower/module_layout.h"
#include "cpu/simd/shapes.h"

namespace anywarp::cpu {

/// Returns a new function that runs one warp of the analysed thread.
///
/// A uniform region keeps its branches. In a divergent one, each block or inner region runs in `BlockOrder` for the
/// lanes that are waiting for it, and is skipped if none are; a loop repeats while any lane comes back to its top.
llvm::Function& vectorize(const LaneShapes& shapes, const SharedLayout& shared);

}  // namespace anywarp::cpu
