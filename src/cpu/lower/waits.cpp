#include "cpu/lower/waits.h"

#include "cpu/lower/primitives.h"

namespace anywarp::cpu {
namespace {

using namespace llvm;

using Values = SmallPtrSet<const Value*, 32>;

/// `old = atomicCAS(p, assumed, f(assumed))`, where `assumed` is what was last seen at `p`.
bool retries_with_seen_value(const AtomicCmpXchgInst& swap, const Loop& loop) {
  const Value* expected = swap.getCompareOperand();
  while (const auto* cast = dyn_cast<CastInst>(expected)) expected = cast->getOperand(0);
  const auto* carried = dyn_cast<PHINode>(expected);
  if (!carried || carried->getParent() != loop.getHeader()) return false;
  return any_of(carried->incoming_values(), [&](const Value* incoming) {
    while (isa<CastInst, ExtractValueInst>(incoming)) incoming = llvm::cast<Instruction>(incoming)->getOperand(0);
    return incoming == &swap;
  });
}

bool draws_ticket(const AtomicRMWInst& change) {
  const auto* amount = dyn_cast<ConstantInt>(change.getValOperand());
  return change.getOperation() == AtomicRMWInst::Add && amount && amount->getValue().isStrictlyPositive();
}

/// The reads in `loop` that can see what other threads write meanwhile.
Values watching_reads(const Loop& loop) {
  Values reads;
  SmallVector<const Instruction*> plain;
  SmallVector<const Instruction*> tickets;
  bool fenced = false;
  bool takes_back = false;
  for (const BasicBlock* block : loop.blocks()) {
    for (const Instruction& instruction : *block) {
      const auto* swap = dyn_cast<AtomicCmpXchgInst>(&instruction);
      const auto* change = dyn_cast<AtomicRMWInst>(&instruction);
      if (swap && retries_with_seen_value(*swap, loop)) continue;
      if (change && draws_ticket(*change)) {
        tickets.push_back(change);
      } else if (swap || change || is_opaque_call(instruction)) {
        reads.insert(&instruction);
        takes_back = true;
      } else if (isa<LoadInst>(instruction)) {
        if (instruction.isVolatile() || instruction.isAtomic()) reads.insert(&instruction);
        plain.push_back(&instruction);
      }
      fenced |= isa<FenceInst>(instruction) || primitive_of(instruction) == Primitive::service;
    }
  }
  if (fenced) reads.insert(plain.begin(), plain.end());
  if (takes_back) reads.insert(tickets.begin(), tickets.end());  // A semaphore: add, and subtract if that was too many.
  return reads;
}

/// Adds to `tainted` all in `loop` that depends on it, through operands, branches or memory. Returns whether a branch
/// does.
bool spread(Values& tainted, const Loop& loop) {
  bool steers = false;
  bool stored = false;
  for (std::size_t before = 0; before != tainted.size();) {
    before = tainted.size();
    for (const BasicBlock* block : loop.blocks()) {
      for (const Instruction& instruction : *block) {
        const bool depends =
            any_of(instruction.operands(), [&](const Value* operand) { return tainted.contains(operand); }) ||
            (steers && isa<PHINode>(instruction) && block != loop.getHeader()) ||
            (steers && isa<StoreInst>(instruction)) || (stored && isa<LoadInst>(instruction));
        if (!depends) continue;
        tainted.insert(&instruction);
        steers |= instruction.isTerminator();
        stored |= isa<StoreInst>(instruction);
      }
    }
  }
  return steers;
}

}  // namespace

bool may_wait(const Loop& loop, const DominatorTree& dominators) {
  Values tainted = watching_reads(loop);
  if (!spread(tainted, loop)) return false;
  SmallVector<BasicBlock*> exiting;
  SmallVector<BasicBlock*> latches;
  loop.getExitingBlocks(exiting);
  loop.getLoopLatches(latches);
  // An exit whose test cannot change while the loop runs bounds nothing.
  return none_of(exiting, [&](const BasicBlock* block) {
    return !tainted.contains(block->getTerminator()) && !loop.isLoopInvariant(block->getTerminator()->getOperand(0)) &&
           all_of(latches, [&](const BasicBlock* latch) { return dominators.dominates(block, latch); });
  });
}

bool may_signal(const Instruction& instruction) {
  return isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction) ||
         (isa<StoreInst>(instruction) && (instruction.isVolatile() || instruction.isAtomic()));
}

}  // namespace anywarp::cpu
