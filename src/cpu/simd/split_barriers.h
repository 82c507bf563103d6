#pragma once

#include <llvm/IR/Function.h>

#include <cstddef>

namespace anywarp::cpu {

struct Pauses {
  bool any = false;
  bool yields = false;          ///< Some are turns of a polling loop, not barriers.
  bool counts_votes = false;    ///< Some barrier's result is used.
  std::size_t frame_bytes = 0;  ///< What each warp keeps meanwhile.
};

/// Makes `warp` return at each barrier and each turn of a polling loop, with the state to resume from. Local arrays,
/// and values that live across a pause, move to the warp's frame, unless they are cheap to compute again.
/// Votes are added up in the first of two counters, and a barrier's result is read from the second.
Pauses split_at_barriers(llvm::Function& warp);

}  // namespace anywarp::cpu
