/// Loads, stores and atomics of a warp, each by the cheapest instructions that the shape of its address allows.
/// Idle lanes touch no memory, and where lanes write to one place the highest wins, as on the scalar engine.
#pragma once

#include "cpu/simd/warp_builder.h"

namespace anywarp::cpu {

llvm::Value* widen_load(WarpBuilder& warp, const llvm::LoadInst& load);
void widen_store(WarpBuilder& warp, const llvm::StoreInst& store);

/// Returns the old values, and for a compare-and-swap also whether it succeeded; nothing if they are not used.
WarpBuilder::Values widen_atomic(WarpBuilder& warp, const llvm::Instruction& atomic);

}  // namespace anywarp::cpu
