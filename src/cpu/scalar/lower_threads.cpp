#include "cpu/scalar/lower_threads.h"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "cpu/lower/block_order.h"
#include "cpu/lower/host_target.h"
#include "cpu/lower/primitives.h"
#include "cpu/lower/waits.h"

namespace anywarp::cpu {
namespace {

using namespace llvm;

Value* load_own(Builder& builder, std::size_t offset, Type* type) {
  return load_context(builder, call(builder, "__aw_context", builder.getPtrTy(), {}), offset, type);
}

void place_shared_memory(Module& module, const SharedLayout& layout) {
  for (GlobalVariable& global : module.globals()) {
    if (!is_shared(global)) continue;
    const bool dynamic = global.getSection() == kDynamicSharedSection;
    replace_global(global, [&](Builder& builder) {
      Value* base = load_own(builder, dynamic ? offsetof(Context, dynamic_shared) : offsetof(Context, shared),
                             builder.getPtrTy());
      return builder.CreateConstGEP1_64(builder.getInt8Ty(), base, layout.offsets.lookup(global.getName()));
    });
  }
}

void read_registers_from_context(Function& function) {
  for (CallInst* site : all_of_kind<CallInst>(function)) {
    const auto which = register_read_by(*site);
    if (!which) continue;
    Builder builder(site);
    replace_and_erase(*site, load_own(builder, *which * sizeof(std::uint32_t), builder.getInt32Ty()));
  }
}

/// No other thread may run between an access and the checker's look at it.
Instruction& start_of(Instruction& access) {
  Value* source = getLoadStorePointerOperand(&access);
  if (auto* masking = dyn_cast_or_null<IntrinsicInst>(source)) source = masking->getArgOperand(0);
  if (auto* member = dyn_cast_or_null<ExtractValueInst>(source)) source = member->getAggregateOperand();
  return source && primitive_of(*source) == Primitive::check ? *cast<Instruction>(source) : access;
}

class MeetingPoints {
 public:
  explicit MeetingPoints(KernelFacts& facts) : facts_(facts) {}

  void insert(Function& function) {
    const DominatorTree dominators(function);
    const LoopInfo loops(dominators);
    // Decided first, as the calls inserted below would count as reasons.
    DenseMap<const BasicBlock*, const char*> latches;
    for (const Loop* loop : loops.getLoopsInPreorder()) {
      const bool waits = may_wait(*loop, dominators);
      const bool meets =
          any_of(loop->blocks(), [](const BasicBlock* block) { return any_of(*block, is_meeting_point); });
      if (!waits && !meets) continue;
      // Without a stop here, lanes that skip the loop's last meeting point would start the next turn ahead of the rest.
      SmallVector<BasicBlock*> found;
      loop->getLoopLatches(found);
      for (const BasicBlock* latch : found) latches[latch] = waits ? "__aw_spin" : "__aw_meet";
      facts_.may_wait |= waits;
    }
    const BlockOrder order(function, loops);
    for (BasicBlock* block : order.blocks()) {
      for (Instruction& instruction : make_early_inc_range(*block)) rewrite(instruction);
      if (const char* stop = latches.lookup(block)) stop_before(*block->getTerminator(), stop);
    }
  }

 private:
  Value* next_point(Builder& builder) {
    facts_.needs_fibers = true;
    return builder.getInt32(++points_);
  }

  void stop_before(Instruction& instruction, const char* stop) {
    Builder builder(&instruction);
    call(builder, stop, builder.getVoidTy(), {next_point(builder)});
  }

  void rewrite(Instruction& instruction) {
    const Primitive kind = primitive_of(instruction);
    facts_.needs_fibers |= kind == Primitive::barrier;
    facts_.makes_calls |= is_opaque_call(instruction);
    if (!is_meeting_point(instruction)) return;
    if (kind == Primitive::none || kind == Primitive::print) {
      stop_before(start_of(instruction), "__aw_meet");
      if (isa<StoreInst>(instruction)) stop_before(*instruction.getNextNode(), "__aw_meet");
      return;
    }
    auto& site = cast<CallInst>(instruction);
    Builder builder(&site);
    SmallVector<Value*> arguments(site.args());
    arguments.push_back(next_point(builder));
    replace_and_erase(site, call(builder, site.getCalledFunction()->getName() + "_at", site.getType(), arguments));
  }

  KernelFacts& facts_;
  std::uint32_t points_ = 0;
};

/// Gives each back edge a block of its own, so that lanes which leave the loop do not stop there.
void split_back_edges(Function& function) {
  DominatorTree dominators(function);
  LoopInfo loops(dominators);
  for (const Loop* loop : loops.getLoopsInPreorder()) {
    BasicBlock* latch = loop->getLoopLatch();
    if (latch && !latch->getSingleSuccessor())
      SplitBlockPredecessors(loop->getHeader(), {latch}, "", &dominators, &loops);
  }
}

void check_stack(Function& function) {
  BasicBlock& entry = function.getEntryBlock();
  for (AllocaInst* variable : all_of_kind<AllocaInst>(function)) {
    if (variable->isStaticAlloca()) variable->moveBefore(entry.begin());
  }
  Instruction* start = &*entry.getFirstNonPHIOrDbgOrAlloca();
  Builder builder(start);
  Value* limit = load_own(builder, offsetof(Context, stack_limit), builder.getPtrTy());
  builder.SetInsertPoint(
      SplitBlockAndInsertIfThen(builder.CreateICmpULT(builder.CreateStackSave(), limit), start, true));
  call(builder, "__aw_stack_overflow", builder.getVoidTy(), {});
}

}  // namespace

KernelFacts lower_threads(Module& module, const SharedLayout& shared) {
  run_passes(module, "function(lower-switch,fix-irreducible,loop-simplify)");
  KernelFacts facts;
  MeetingPoints points(facts);
  for (Function& function : module) {
    if (function.isDeclaration()) continue;
    split_back_edges(function);
    points.insert(function);
    facts.frame_bytes += frame_bytes(function);
    if (function.getName() != StringRef(kEntrySymbol)) check_stack(function);
    read_registers_from_context(function);
  }
  place_shared_memory(module, shared);
  // What a call through a pointer does is not known here.
  facts.needs_fibers |= facts.makes_calls;
  facts.may_wait |= facts.makes_calls;
  return facts;
}

}  // namespace anywarp::cpu
