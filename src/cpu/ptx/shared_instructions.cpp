// The meaning of PTX's instructions on the shared window: its addresses, copies into it, and barriers in it.
#include "cpu/ptx/instruction.h"

namespace anywarp::cpu {
namespace {

using namespace llvm;

constexpr PtxType kWide{'u', 64};

/// The start of the block's dynamic shared memory, from which addresses in the window count.
Value* anchor(Builder& ir) {
  constexpr StringLiteral kName = "__aw_shared_anchor";
  Module& module = *ir.GetInsertBlock()->getModule();
  GlobalVariable* global = module.getOrInsertGlobal(kName, ArrayType::get(ir.getInt8Ty(), 0));
  global->setSection(kDynamicSharedSection);
  return ir.Insert(new PtrToIntInst(global, ir.getInt64Ty()));
}

Value* to_window(Builder& ir, Value* generic) {
  return ir.CreateAdd(ir.CreateSub(generic, anchor(ir)), ir.getInt64(kSharedMargin));
}

/// Here a copy is done at once.
void copy_in(PtxInstruction& in) {
  Builder& ir = in.ir;
  if (!in.take_one_of({"commit_group", "wait_group", "wait_all"}).empty()) return;
  if (in.take_one_of({"ca", "cg"}).empty() || !in.take("global")) in.unsupported();
  const auto* bytes = dyn_cast<ConstantInt>(in.read(2, kPtxWord));
  if (!bytes || !is_contained({4U, 8U, 16U}, bytes->getZExtValue())) in.unsupported();
  Value* to = in.address(0);
  Value* from = ir.CreateIntToPtr(in.read(in.operand(1), 0, kWide), ir.getPtrTy());
  if (in.operand(1).parts.size() > 1) from = ir.CreatePtrAdd(from, in.read(in.operand(1), 1, {'s', 64}));
  Value* present = in.statement.operands.size() > 3 ? in.read(3, kPtxWord) : in.read(2, kPtxWord);
  if (present != bytes) ir.CreateMemSet(to, ir.getInt8(0), bytes->getZExtValue(), Align(1));
  ir.CreateMemCpy(to, Align(1), from, Align(1), present);
}

/// The word holds the number of threads in its top 20 bits, and below them all arrivals so far.
void memory_barrier(PtxInstruction& in, bool after_copies) {
  constexpr unsigned kCountBits = 44;
  Builder& ir = in.ir;
  const std::string action = in.take_one_of({"init", "inval", "arrive", "test_wait"});
  if (action.empty() || !in.take("b64")) in.unsupported();
  const std::size_t first = after_copies || action == "init" || action == "inval" ? 0 : 1;
  Value* place = in.address(first);
  const auto fence = [&] { ir.CreateFence(AtomicOrdering::SequentiallyConsistent, SyncScope::SingleThread); };
  const auto add = [&](Value* count) {
    return ir.CreateAtomicRMW(AtomicRMWInst::Add, place, count, {}, AtomicOrdering::Monotonic, SyncScope::SingleThread);
  };
  const auto phase = [&](Value* word) {
    return ir.CreateUDiv(ir.CreateAnd(word, maxUIntN(kCountBits)), ir.CreateLShr(word, kCountBits));
  };
  fence();
  if (first == 0 && !after_copies) {
    ir.CreateStore(action == "init" ? ir.CreateShl(in.read(1, kWide), kCountBits) : ir.getInt64(0), place);
  } else if (after_copies) {
    add(ir.getInt64(in.take("noinc")));
  } else if (action == "arrive") {
    in.take("noComplete");
    in.write(add(in.statement.operands.size() > 2 ? in.read(2, kWide) : ir.getInt64(1)), kWide);
  } else {
    Value* now = phase(add(ir.getInt64(0)));
    in.write(in.take("parity") ? ir.CreateICmpNE(ir.CreateAnd(now, 1), in.read(2, kWide))
                               : ir.CreateICmpNE(now, phase(in.read(2, kWide))),
             kPtxPredicate);
  }
  fence();
}

}  // namespace

Value* from_shared_window(Builder& ir, Value* address) {
  return ir.CreateAdd(anchor(ir), ir.CreateSub(ir.CreateZExt(address, ir.getInt64Ty()), ir.getInt64(kSharedMargin)));
}

bool emit_ptx_shared(PtxInstruction& in) {
  Builder& ir = in.ir;
  const std::string& opcode = in.statement.opcode;
  if (opcode == "cvta" && in.take_shared()) {
    const bool inwards = in.take("to");
    const PtxType type = in.take_type();
    in.write(inwards ? to_window(ir, in.read(1, kWide)) : from_shared_window(ir, in.read(1, kPtxWord)), type);
  } else if (opcode == "isspacep" && in.take_shared()) {
    in.write(ir.CreateICmpULT(to_window(ir, in.read(1, kWide)), ir.getInt64(kSharedMargin + kSharedLimit)),
             kPtxPredicate);
  } else if (opcode == "mbarrier") {
    memory_barrier(in, false);
  } else if (opcode == "cp" && in.take("async")) {
    in.take("mbarrier") ? memory_barrier(in, true) : copy_in(in);
  } else {
    return false;
  }
  return true;
}

}  // namespace anywarp::cpu
