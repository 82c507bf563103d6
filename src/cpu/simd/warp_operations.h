/// Barriers, shuffles and votes, for a warp that is one vector.
#pragma once

#include "cpu/simd/warp_builder.h"

namespace anywarp::cpu {

bool is_warp_operation(const llvm::Instruction& instruction);

/// A barrier stays a call, of the warp's number of votes, for `split_at_barriers` to find.
Lanes widen_warp_operation(WarpBuilder& warp, const llvm::CallInst& site);

}  // namespace anywarp::cpu
