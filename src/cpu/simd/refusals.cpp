#include "cpu/simd/refusals.h"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/IntrinsicInst.h>

#include "cpu/lower/module_layout.h"
#include "cpu/lower/primitives.h"
#include "cpu/lower/waits.h"

namespace anywarp::cpu {
namespace {

using namespace llvm;

constexpr std::size_t kMostLocalBytes = std::size_t{16} << 20;  // For a block.
constexpr std::size_t kMostInstructions = 30000;

bool is_lane_type(const Type* type) {
  return type->isPointerTy() || type->isFloatTy() || type->isDoubleTy() || type->isIntegerTy();
}

bool has_vector_form(const Instruction& instruction) {
  if (const auto* variable = dyn_cast<AllocaInst>(&instruction)) return variable->isStaticAlloca();
  if (isa<LoadInst, StoreInst>(instruction)) {
    const Type* type = getLoadStoreType(&instruction);
    const unsigned bits = type->getScalarSizeInBits();
    return is_lane_type(type) && (!type->isIntegerTy() || (bits >= 8 && bits <= 64 && isPowerOf2_32(bits)));
  }
  if (instruction.getType()->isStructTy()) {
    const auto nearby_field = [&](const User* user) {
      return isa<ExtractValueInst>(user) && cast<Instruction>(user)->getParent() == instruction.getParent();
    };
    return isa<AtomicCmpXchgInst, WithOverflowInst>(instruction) && all_of(instruction.users(), nearby_field);
  }
  if (isa<VAArgInst, ExtractElementInst, AddrSpaceCastInst>(instruction)) return false;
  return instruction.getType()->isVoidTy() || is_lane_type(instruction.getType());
}

bool is_barrier(const Instruction& instruction) { return primitive_of(instruction) == Primitive::barrier; }

bool names_members(const Instruction& instruction) {
  return primitive_of(instruction) == Primitive::shuffle || primitive_of(instruction) == Primitive::ballot;
}

bool only_returns(const BasicBlock* block) {
  SmallPtrSet<const BasicBlock*, 8> seen;
  for (; block && seen.insert(block).second; block = block->getSingleSuccessor()) {
    if (any_of(*block, [](const Instruction& instruction) { return instruction.mayHaveSideEffects(); })) return false;
    if (isa<ReturnInst>(block->getTerminator())) return true;
  }
  return false;
}

bool stops(const BasicBlock* block) {
  return any_of(*block, [](const Instruction& instruction) { return primitive_of(instruction) == Primitive::stop; });
}

/// Lanes may leave before a barrier only to end, since ended threads count as arrived.
bool strands_lanes(const LaneShapes& shapes, const Region& region) {
  return any_of(region.blocks(), [&](const BasicBlock* block) {
    return shapes.region_of(block) == &region && shapes.branches_apart(block) &&
           none_of(successors(block), [](const BasicBlock* next) { return only_returns(next) || stops(next); });
  });
}

/// The blocks that come after `start` within `region` without going round a loop.
SetVector<const BasicBlock*> downstream(const LaneShapes& shapes, const Region& region, const BasicBlock* start) {
  SetVector<const BasicBlock*> found;
  found.insert(start);
  for (std::size_t next = 0; next < found.size(); ++next) {
    const BasicBlock* block = found[next];
    SmallVector<BasicBlock*> following(successors(const_cast<BasicBlock*>(block)));
    if (const Loop* loop = shapes.loops.getLoopFor(block)) loop->getExitBlocks(following);
    for (const BasicBlock* after : following) {
      if (region.contains(after) && shapes.order.before(block, after)) found.insert(after);
    }
  }
  return found;
}

/// Lanes on one side of a branch could be waiting for members on the other.
bool synchronises_across_sides(const LaneShapes& shapes, const Region& region) {
  SmallVector<const BasicBlock*> places;
  for (const BasicBlock* block : shapes.order.blocks()) {
    if (!region.contains(block) || none_of(*block, names_members)) continue;
    const Region* child = shapes.child_holding(&region, block);
    const BasicBlock* node = child ? child->getEntry() : block;
    if (!is_contained(places, node)) places.push_back(node);
  }
  for (std::size_t i = 1; i < places.size(); ++i) {
    if (!downstream(shapes, region, places[i - 1]).contains(places[i])) return true;
  }
  return false;
}

/// Whether lanes that stand still while others poll in `loop` could be the ones to end the wait.
bool idle_lanes_may_signal(const LaneShapes& shapes, const Loop& loop) {
  BasicBlock* header = loop.getHeader();
  for (const Region* region = shapes.region_of(header); region; region = region->getParent()) {
    if (!shapes.divergent(region)) continue;
    SetVector<const BasicBlock*> ahead;
    for (const BasicBlock* block : region->blocks()) {
      if (shapes.region_of(block) != region || !shapes.branches_apart(block)) continue;
      const Loop* around = shapes.loops.getLoopFor(block);
      if (around && region->contains(around) && around->contains(header)) return true;
      if (!shapes.order.before(block, header)) continue;
      // If only one side leads to the loop, the pollers took that one.
      const auto leads_there = [&](const BasicBlock* side) {
        return downstream(shapes, *region, side).contains(header);
      };
      const bool both = all_of(successors(block), leads_there);
      for (const BasicBlock* side : successors(block)) {
        if (both || !leads_there(side)) ahead.insert(side);
      }
    }
    for (std::size_t next = 0; next < ahead.size(); ++next) {
      const BasicBlock* block = ahead[next];
      if (block == header) continue;
      const auto barrier = find_if(*block, is_barrier);
      const bool has_run = region->contains(block) && shapes.order.before(block, header);
      if (!has_run && std::any_of(block->begin(), barrier, may_signal)) return true;
      if (barrier == block->end()) ahead.insert(succ_begin(block), succ_end(block));
    }
  }
  return false;
}

}  // namespace

std::optional<Refusal> refuse_by_size(const Function& thread, const Geometry& geometry) {
  if (any_of(instructions(thread), is_opaque_call))
    return Refusal{"it recurses, calls through a pointer or is very large"};
  if (thread.getInstructionCount() > kMostInstructions) return Refusal{"it is very large"};
  if (frame_bytes(thread) * geometry.lanes * geometry.warps() > kMostLocalBytes)
    return Refusal{"its local arrays are very large"};
  return std::nullopt;
}

std::optional<Refusal> refuse_by_instructions(const Function& thread) {
  for (const Instruction& instruction : instructions(thread)) {
    if (has_vector_form(instruction)) continue;
    return Refusal{std::string("it has a `") + instruction.getOpcodeName() + "` of a type that has no vector form"};
  }
  const auto ends = find_if(thread, [](const BasicBlock& block) { return isa<ReturnInst>(block.getTerminator()); });
  const auto ending = ends == thread.end() ? 0 : range_size(inverse_depth_first(&*ends));
  if (ending != thread.size()) return Refusal{"it has a loop with no way out"};
  return std::nullopt;
}

std::optional<Refusal> refuse_by_control_flow(const LaneShapes& shapes) {
  SmallVector<const Region*> regions{shapes.regions.getTopLevelRegion()};
  while (!regions.empty()) {
    const Region* region = regions.pop_back_val();
    for (const auto& child : *region) regions.push_back(child.get());
    if (!shapes.divergent(region)) continue;
    const bool has_barrier =
        any_of(region->blocks(), [](const BasicBlock* block) { return any_of(*block, is_barrier); });
    if (has_barrier && strands_lanes(shapes, *region)) return Refusal{"it has a barrier under divergent control flow"};
    if (synchronises_across_sides(shapes, *region))
      return Refusal{"it has warp operations on both sides of a divergent branch"};
  }
  for (const Loop* loop : shapes.loops.getLoopsInPreorder()) {
    if (!may_wait(*loop, shapes.dominators)) continue;
    SmallVector<BasicBlock*> exiting;
    loop->getExitingBlocks(exiting);
    const auto parts_ways = [&](const BasicBlock* block) { return shapes.branches_apart(block); };
    if (any_of(exiting, parts_ways) || idle_lanes_may_signal(shapes, *loop)) {
      return Refusal{"its lanes may wait for each other in a loop"};
    }
  }
  return std::nullopt;
}

}  // namespace anywarp::cpu
