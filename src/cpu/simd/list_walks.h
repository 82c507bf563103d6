/// Loops in which each thread walks a list of its own, as over a sparse row. As vectors they are little but gathers, in
/// which the lanes of shorter lists idle. One lane after another, they read memory in order.
#pragma once

#include "cpu/simd/warp_builder.h"

namespace anywarp::cpu {

/// Whether `loop` is such a one. It then has one block, only reads memory, and no lane can tell when another runs it.
bool walks_lists(const llvm::Loop& loop, const LaneShapes& shapes);

/// Runs the whole loop for each active lane in turn, and sends what it made to its exit.
void emit_list_walks(WarpBuilder& warp, const llvm::Loop& loop);

}  // namespace anywarp::cpu
