#include "cpu/simd/list_walks.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

namespace anywarp::cpu {
namespace {

using namespace llvm;
using Values = WarpBuilder::Values;

/// With more arithmetic than this for each gather, vectors win.
constexpr unsigned kOperationsPerGather = 2;

bool is_plain(const Instruction& instruction) {
  if (const auto* load = dyn_cast<LoadInst>(&instruction)) return load->isSimple();
  if (const auto* site = dyn_cast<IntrinsicInst>(&instruction))
    return isa<MinMaxIntrinsic>(site) || is_contained({Intrinsic::fma, Intrinsic::fmuladd}, site->getIntrinsicID());
  return isa<PHINode, BranchInst, BinaryOperator, UnaryOperator, CastInst, CmpInst, SelectInst, GetElementPtrInst,
             FreezeInst>(instruction);
}

bool is_used_later(const Instruction& instruction) {
  return any_of(instruction.users(),
                [&](const User* user) { return cast<Instruction>(user)->getParent() != instruction.getParent(); });
}

/// Whether `step` is the `++k` of `for (...; k < end; ++k)`, which cannot wrap. Then `k` is extended only once.
bool counts_up(const Instruction& step, const Loop& loop) {
  using namespace PatternMatch;
  const BasicBlock* block = loop.getHeader();
  const BasicBlock* before = loop.getLoopPredecessor();
  const auto* counter = match(&step, m_Add(m_Value(), m_One())) ? dyn_cast<PHINode>(step.getOperand(0)) : nullptr;
  const auto& branch = cast<BranchInst>(*block->getTerminator());
  Value* end = nullptr;
  return before && counter && counter->getParent() == block && counter->getIncomingValueForBlock(block) == &step &&
         branch.getSuccessor(0) == block &&
         match(branch.getCondition(), m_SpecificICmp(ICmpInst::ICMP_SLT, m_Specific(&step), m_Value(end))) &&
         isImpliedByDomCondition(ICmpInst::ICMP_SLT, counter->getIncomingValueForBlock(before), end,
                                 before->getTerminator(), step.getDataLayout())
             .value_or(false);
}

}  // namespace

bool walks_lists(const Loop& loop, const LaneShapes& shapes) {
  if (loop.getNumBlocks() != 1 || !loop.getExitBlock() || !shapes.branches_apart(loop.getHeader())) return false;
  unsigned gathers = 0;
  unsigned operations = 0;
  for (const Instruction& instruction : *loop.getHeader()) {
    if (!is_plain(instruction) || (is_used_later(instruction) && !shapes.of(&instruction).varying())) return false;
    if (const auto* load = dyn_cast<LoadInst>(&instruction)) {
      const Shape place = shapes.of(load->getPointerOperand());
      if (place.strided()) return false;
      gathers += place.varying() ? 1 : 0;
    } else if (!isa<PHINode, BranchInst, CastInst, GetElementPtrInst, FreezeInst>(instruction)) {
      ++operations;
    }
  }
  return gathers >= 2 && operations <= kOperationsPerGather * gathers;
}

void emit_list_walks(WarpBuilder& warp, const Loop& loop) {
  const BasicBlock& block = *loop.getHeader();
  warp.enter(block);
  SmallSetVector<const Value*, 8> inputs;
  SmallVector<const Instruction*> outputs;
  SmallVector<Type*> types;
  for (const Instruction& instruction : block) {
    if (isa<PHINode>(instruction)) inputs.insert(&instruction);
    for (const Use& operand : instruction.operands()) {
      const auto* phi = dyn_cast<PHINode>(&instruction);
      if (isa<BasicBlock, Function>(operand) || (phi && phi->getIncomingBlock(operand) != &block)) continue;
      if (loop.isLoopInvariant(operand)) inputs.insert(operand);
    }
    if (!is_used_later(instruction)) continue;
    outputs.push_back(&instruction);
    types.push_back(instruction.getType());
  }
  Values operands;
  for (const Value* input : inputs) operands.push_back(warp.narrowest(input));

  const Values made = warp.for_each_lane(operands, types, [&](const Values& lane) {
    DenseMap<const Value*, Value*> copies;
    for (const auto [input, element] : zip(inputs, lane)) copies[input] = element;
    BasicBlock* before = warp.GetInsertBlock();
    BasicBlock* turn = warp.new_block("walk");
    warp.CreateBr(turn);
    warp.SetInsertPoint(turn);
    for (const PHINode& phi : block.phis()) {
      PHINode* copy = warp.CreatePHI(phi.getType(), 2);
      copy->addIncoming(std::exchange(copies[&phi], copy), before);
    }
    for (const Instruction& instruction : make_range(block.getFirstNonPHIIt(), block.getTerminator()->getIterator())) {
      Instruction* copy = warp.Insert(instruction.clone());
      for (Use& operand : copy->operands()) operand.set(copies.lookup_or(operand, operand));
      copy->dropPoisonGeneratingAnnotations();
      copy->dropUBImplyingAttrsAndMetadata();
      if (counts_up(instruction, loop)) copy->setHasNoSignedWrap();
      copies[&instruction] = copy;
    }
    for (const PHINode& phi : block.phis())
      cast<PHINode>(copies[&phi])->addIncoming(copies[phi.getIncomingValueForBlock(&block)], turn);
    const auto& branch = cast<BranchInst>(*block.getTerminator());
    BasicBlock* after = warp.new_block("walked");
    const auto copy_of = [&](unsigned side) { return branch.getSuccessor(side) == &block ? turn : after; };
    warp.CreateCondBr(copies[branch.getCondition()], copy_of(0), copy_of(1));
    warp.SetInsertPoint(after);
    Values results;
    for (const Instruction* output : outputs) results.push_back(copies[output]);
    return results;
  });
  for (const auto [output, vector] : zip(outputs, made)) warp.define(*output, {.vector = vector});
  warp.send_along_edge(block, *loop.getExitBlock(), warp.mask);
}

}  // namespace anywarp::cpu
