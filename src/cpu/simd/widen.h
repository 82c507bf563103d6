/// Emits, for a whole warp, what one instruction of a thread does.
#pragma once

#include "cpu/simd/warp_builder.h"

namespace anywarp::cpu {

/// Any instruction but a phi or a terminator, under the builder's mask.
void widen(WarpBuilder& warp, const llvm::Instruction& instruction);

/// The vector of an operation that has no effect, from the vectors of its operands.
llvm::Value* widen_operation(WarpBuilder& warp, const llvm::Instruction& instruction);

/// The lanes of the running warp that are threads of the block.
llvm::Value* existing_lanes(WarpBuilder& warp);

}  // namespace anywarp::cpu
