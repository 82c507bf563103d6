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

/// Returns whether other threads' accesses are to be seen.
bool take_access_modifiers(PtxInstruction& in) {
  in.take("global");
  in.take("nc");
  in.take_one_of({"L1::no_allocate", "L1::evict_first", "L1::evict_last"});
  in.take_one_of({"L2::64B", "L2::128B", "L2::256B"});
  in.take_one_of({"cta", "gpu", "sys"});
  in.take_one_of({"ca", "cs", "lu", "wb", "wt", "weak"});
  return !in.take_one_of({"volatile", "relaxed", "acquire", "release", "acq_rel", "cv", "cg"}).empty();
}

/// Blocks pass a flag and a value to each other in one vector, which therefore must not be torn.
void whole_vector(PtxInstruction& in, bool loads, Value* place, PtxType type, unsigned count) {
  Builder& ir = in.ir;
  const PtxType piece{type.is_signed() ? 's' : 'b', type.bits};
  Type* whole = ir.getIntNTy(type.bits * count);
  Type* moved = type.bits * count <= 64 ? whole : FixedVectorType::get(ir.getInt64Ty(), type.bits * count / 64);
  Value* all = loads ? ir.CreateBitCast(ir.CreateLoad(moved, place, true), whole) : Constant::getNullValue(whole);
  for (std::uint64_t i = 0; i < count; ++i) {
    if (loads) {
      in.write(ir.CreateTrunc(ir.CreateLShr(all, i * type.bits), in.type_of(piece)), piece, i);
    } else {
      Value* bits = ir.CreateBitCast(in.read(in.operand(1), i, type), in.type_of(piece));
      all = ir.CreateOr(all, ir.CreateShl(ir.CreateZExt(bits, whole), i * type.bits));
    }
  }
  if (!loads) ir.CreateStore(ir.CreateBitCast(all, moved), place, true);
}

void load_or_store(PtxInstruction& in, bool loads) {
  Builder& ir = in.ir;
  const bool ordered = take_access_modifiers(in);
  const unsigned count = in.take("v4") ? 4 : in.take("v2") ? 2 : 1;
  const PtxType type = in.take_type();
  Value* start = in.address(loads ? 1 : 0);
  fence_for(in, "release");
  if (ordered && count > 1) {
    whole_vector(in, loads, start, type, count);
  } else {
    for (unsigned i = 0; i < count; ++i) {
      Value* place = ir.CreateConstGEP1_32(in.type_of(type), start, i);
      if (loads) {
        in.write(ir.CreateLoad(in.type_of(type), place, ordered), type, i);
      } else {
        ir.CreateStore(in.read(in.operand(1), i, type), place, ordered);
      }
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

/// Calls `combine` with the value and the bit of each lane, and whether that lane takes part.
void for_lanes(PtxInstruction& in, PtxType type, function_ref<void(Value*, Value*, Value*)> combine) {
  Builder& ir = in.ir;
  if (!in.take("sync") || type.bits != 32) in.unsupported();
  Value* members = in.read(2, kPtxWord);
  Value* live = ballot(ir, members, ir.getTrue());
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    Value* bit = ir.getInt32(1U << lane);
    Value* present = ir.CreateIsNotNull(ir.CreateAnd(live, bit));
    Value* source = ir.CreateSelect(present, ir.getInt32(lane), read_register(ir, kLane));
    combine(call(ir, "__aw_shuffle", ir.getInt32Ty(), {members, in.read(1, kPtxWord), source}), bit, present);
  }
}

void match(PtxInstruction& in) {
  Builder& ir = in.ir;
  Value* same = ir.getInt32(0);
  for_lanes(in, in.take_type(), [&](Value* other, Value* bit, Value* present) {
    same = ir.CreateSelect(ir.CreateAnd(present, ir.CreateICmpEQ(other, in.read(1, kPtxWord))), ir.CreateOr(same, bit),
                           same);
  });
  in.write(same, kPtxWord);
}

void reduce(PtxInstruction& in) {
  Builder& ir = in.ir;
  const std::string name = in.take_one_of({"add", "xor", "and", "or", "min", "max"});
  if (name.empty()) in.unsupported();
  const PtxType type = in.take_type();
  Value* total = name == "add" || name == "xor" ? ir.getInt32(0) : in.read(1, kPtxWord);
  const Intrinsic::ID extreme = name == "min" ? (type.is_signed() ? Intrinsic::smin : Intrinsic::umin)
                                              : (type.is_signed() ? Intrinsic::smax : Intrinsic::umax);
  const auto binary = StringSwitch<Instruction::BinaryOps>(name)
                          .Case("add", Instruction::Add)
                          .Case("xor", Instruction::Xor)
                          .Case("and", Instruction::And)
                          .Default(Instruction::Or);
  for_lanes(in, type, [&](Value* other, Value* /*bit*/, Value* present) {
    total = ir.CreateSelect(
        present,
        name.starts_with('m') ? ir.CreateBinaryIntrinsic(extreme, total, other) : ir.CreateBinOp(binary, total, other),
        total);
  });
  in.write(total, type);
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
  } else if (opcode == "match" && in.take("any")) {
    match(in);
  } else if (opcode == "redux") {
    reduce(in);
  } else if (opcode == "prefetch") {
    in.take("global");
    in.take_one_of({"L1", "L2"});
    in.address(0);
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
