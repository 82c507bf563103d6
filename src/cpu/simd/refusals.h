/// What the SIMD engine leaves to the scalar engine. A warp in lockstep cannot let some of its lanes wait for others.
#pragma once

#include <optional>

#include "cpu/compiler.h"
#include "cpu/simd/shapes.h"

namespace anywarp::cpu {

std::optional<Refusal> refuse_by_size(const llvm::Function& thread, const Geometry& geometry);
/// `thread` is normalised.
std::optional<Refusal> refuse_by_instructions(const llvm::Function& thread);
std::optional<Refusal> refuse_by_control_flow(const LaneShapes& shapes);

}  // namespace anywarp::cpu
