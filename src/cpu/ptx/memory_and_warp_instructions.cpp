// The meaning of PTX's instructions that reach beyond a thread's registers.
#include <llvm/ADT/StringSwitch.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "cpu/ptx/instruction.h"

namespace anywarp::cpu {
namespace {

using namespace llvm;

/// One system thread runs a whole block.
SyncScope::ID scope_of(const PtxInstruction& in) {
  return is_contained(in.statement.modifiers, "cta") ? SyncScope::SingleThread : SyncScope::System;
}

void fence(PtxInstruction& in) { in.ir.CreateFence(AtomicOrdering::SequentiallyConsistent, scope_of(in)); }

/// Call before an access with "release", and after it with "acquire".
void fence_for(PtxInstruction& in, const char* order) {
  if (is_contained(in.statement.modifiers, order) || is_contained(in.statement.modifiers, "acq_rel")) fence(in);
}

/// Returns whether other threads' accesses are to be seen. Addresses within `.shared` are not supported.
bool take_access_modifiers(PtxInstruction& in) {
  in.take("global");
  in.take("nc");
  in.take_one_of({"cta", "gpu", "sys"});
  in.take_one_of({"ca", "cs", "lu", "wb", "wt", "weak"});
  return !in.take_one_of({"volatile", "relaxed", "acquire", "release", "acq_rel", "cv", "cg"}).empty();
}

void load_or_store(PtxInstruction& in, bool loads) {
  Builder& ir = in.ir;
  const bool ordered = take_access_modifiers(in);
  const unsigned count = in.take("v4") ? 4 : in.take("v2") ? 2 : 1;
  const PtxType type = in.take_type();
  Value* start = in.address(loads ? 1 : 0);
  fence_for(in, "release");
  for (unsigned i = 0; i < count; ++i) {
    Value* place = ir.CreateConstGEP1_32(in.type_of(type), start, i);
    if (loads) {
      in.write(ir.CreateLoad(in.type_of(type), place, ordered), type, i);
    } else {
      ir.CreateStore(in.read(in.operand(1), i, type), place, ordered);
    }
  }
  fence_for(in, "acquire");
}

void atomic(PtxInstruction& in, bool returns) {
  using enum AtomicRMWInst::BinOp;
  constexpr auto order = AtomicOrdering::Monotonic;
  take_access_modifiers(in);
  const PtxType type = in.take_type();
  const std::size_t first = returns ? 1 : 0;
  const std::string name = in.take_one_of({"add", "and", "or", "xor", "min", "max", "inc", "dec", "exch", "cas"});
  if (name.empty() || type.bits < 16 || (type.is_float() && name != "add")) in.unsupported();
  Value* place = in.address(first);
  Value* value = in.read(first + 1, type);
  const auto operation = StringSwitch<AtomicRMWInst::BinOp>(name)
                             .Case("add", type.is_float() ? FAdd : Add)
                             .Case("and", And)
                             .Case("or", Or)
                             .Case("xor", Xor)
                             .Case("min", type.is_signed() ? Min : UMin)
                             .Case("max", type.is_signed() ? Max : UMax)
                             .Case("inc", UIncWrap)
                             .Case("dec", UDecWrap)
                             .Default(Xchg);
  fence_for(in, "release");
  Value* old =
      name == "cas"
          ? in.ir.CreateExtractValue(
                in.ir.CreateAtomicCmpXchg(place, value, in.read(first + 2, type), {}, order, order, scope_of(in)), 0)
          : in.ir.CreateAtomicRMW(operation, place, value, {}, order, scope_of(in));
  fence_for(in, "acquire");
  if (returns) in.write(old, type);
}

Value* ballot(Builder& ir, Value* members, Value* vote) {
  return call(ir, "__aw_ballot", ir.getInt32Ty(), {members, ir.CreateZExt(vote, ir.getInt32Ty())});
}

void vote(PtxInstruction& in) {
  Builder& ir = in.ir;
  const std::string mode = in.take_one_of({"all", "any", "ballot"});
  if (mode.empty() || !in.take("sync")) in.unsupported();
  const PtxType type = in.take_type();
  Value* truth = in.read(1, kPtxPredicate);
  Value* votes = ballot(ir, in.read(2, kPtxWord), mode == "all" ? ir.CreateNot(truth) : truth);
  in.write(mode == "all" ? ir.CreateIsNull(votes) : mode == "any" ? ir.CreateIsNotNull(votes) : votes, type);
}

void shuffle(PtxInstruction& in) {
  Builder& ir = in.ir;
  const std::string mode = in.take_one_of({"up", "down", "bfly", "idx"});
  if (mode.empty() || !in.take("sync") || !in.take("b32")) in.unsupported();
  Value* lane = read_register(ir, kLane);
  Value* amount = ir.CreateAnd(in.read(2, kPtxWord), 31);
  Value* packed = in.read(3, kPtxWord);
  Value* group_bits = ir.CreateAnd(ir.CreateLShr(packed, 8), 31);
  const auto in_group = [&](Value* offset) {
    return ir.CreateOr(ir.CreateAnd(lane, group_bits), ir.CreateAnd(offset, ir.CreateXor(group_bits, 31)));
  };
  Value* source = mode == "up"     ? ir.CreateSub(lane, amount)
                  : mode == "down" ? ir.CreateAdd(lane, amount)
                  : mode == "bfly" ? ir.CreateXor(lane, amount)
                                   : in_group(amount);
  Value* valid = ir.CreateICmp(mode == "up" ? CmpInst::ICMP_SGE : CmpInst::ICMP_SLE, source, in_group(packed));
  in.write(call(ir, "__aw_shuffle", ir.getInt32Ty(),
                {in.read(4, kPtxWord), in.read(1, kPtxWord), ir.CreateSelect(valid, source, lane)}),
           kPtxWord);
  if (in.operand(0).parts.size() > 1) in.write(valid, kPtxPredicate, 1);
}

/// Of the named barriers, only number 0 for the whole block.
void barrier(PtxInstruction& in) {
  if (!in.take("sync")) in.unsupported();
  if (in.take("warp")) {
    ballot(in.ir, in.read(0, kPtxWord), in.ir.getFalse());
    return;
  }
  in.take("aligned");
  in.take("cta");
  if (in.statement.operands.size() != 1 || in.operand(0).parts.front() != "0") in.unsupported();
  call(in.ir, "__aw_barrier", in.ir.getInt32Ty(), {in.ir.getInt32(0)});
}

}  // namespace

bool emit_ptx_memory_or_warp(PtxInstruction& in) {
  Builder& ir = in.ir;
  const std::string& opcode = in.statement.opcode;
  if (opcode == "ld" || opcode == "ldu" || opcode == "st") {
    load_or_store(in, opcode != "st");
  } else if (opcode == "atom" || opcode == "red") {
    atomic(in, opcode == "atom");
  } else if (opcode == "cvta" && in.take("global")) {
    in.take("to");
    const PtxType type = in.take_type();
    in.write(in.read(1, type), type);
  } else if (opcode == "membar" || opcode == "fence") {
    in.take_one_of({"sc", "acq_rel"});
    in.take_one_of({"cta", "gl", "gpu", "sys"});
    fence(in);
  } else if (opcode == "bar" || opcode == "barrier") {
    barrier(in);
  } else if (opcode == "vote") {
    vote(in);
  } else if (opcode == "shfl") {
    shuffle(in);
  } else if (opcode == "activemask") {
    in.write(call(ir, "__aw_active_mask", ir.getInt32Ty(), {}), in.take_type());
  } else if (opcode == "nanosleep" && in.take("u32")) {
    call(ir, "__aw_sleep", ir.getVoidTy(), {in.read(0, kPtxWord)});
  } else if (opcode == "trap") {
    call(ir, "__aw_trap", ir.getVoidTy(), {ir.CreateGlobalString("it ran the instruction `trap`")});
  } else if (opcode == "exit" && ir.GetInsertBlock()->getParent()->getCallingConv() == CallingConv::PTX_Kernel) {
    // Only in the kernel itself, where it is a return.
    Instruction* next = &*ir.GetInsertPoint();
    BasicBlock* before = ir.GetInsertBlock();
    before->splitBasicBlock(next);
    ReplaceInstWithInst(before->getTerminator(), ReturnInst::Create(ir.getContext()));
    ir.SetInsertPoint(next);
  } else {
    return false;
  }
  return true;
}

}  // namespace anywarp::cpu
