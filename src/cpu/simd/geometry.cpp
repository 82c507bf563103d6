#include "cpu/simd/geometry.h"

#include <algorithm>
#include <bit>

#include "base/platform/processor.h"
#include "cpu/lower/primitives.h"

namespace anywarp::cpu {

using namespace llvm;

Geometry Geometry::choose(const Function& thread, Dim3 block) {
  constexpr unsigned shortest_segment = 4;
  const bool sees_warps = any_of(instructions(thread), [](const Instruction& instruction) {
    return is_meeting_point(instruction) || register_read_by(instruction) == kLane;
  });
  // Two registers' worth hides the latency of a chain of operations, and more would run out of registers.
  const unsigned suited = std::clamp(platform::instruction_set().vector_bytes / 2, 8U, kWarpSize);
  const unsigned lanes = sees_warps ? kWarpSize : suited;
  if (block.y * block.z == 1) return {block, lanes, block.x, lanes, true};
  const unsigned aligned = std::min(lanes, 1U << std::countr_zero(block.x));
  unsigned row = block.x;
  if (!sees_warps && aligned < 2 * shortest_segment) {
    row = block.x <= lanes ? std::bit_ceil(block.x) : static_cast<unsigned>(alignTo(block.x, lanes / 2));
  }
  const unsigned segment = std::min(lanes, 1U << std::countr_zero(row));
  if (segment < shortest_segment) return {block, lanes, block.x, lanes, false};
  return {block, lanes, row, segment, true};
}

Traits Traits::of(const Function& thread) {
  Traits traits;
  for (const GlobalVariable& global : thread.getParent()->globals()) {
    traits.uses_shared |= is_shared(global);
    traits.uses_dynamic_shared |= global.getSection() == kDynamicSharedSection;
  }
  traits.shows_order = any_of(instructions(thread), [](const Instruction& instruction) {
    const Primitive kind = primitive_of(instruction);
    return instruction.isAtomic() || instruction.isVolatile() || kind == Primitive::print || kind == Primitive::service;
  });
  return traits;
}

}  // namespace anywarp::cpu
