#include "cpu/check/compile/instrument.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "cpu/check/compile/locals.h"
#include "cpu/check/compile/pointers.h"
#include "cpu/check/compile/polling.h"
#include "cpu/check/compile/prepare.h"
#include "cpu/check/compile/shadows.h"
#include "cpu/lower/arithmetic.h"
#include "cpu/lower/places.h"

namespace anywarp::cpu::check {
namespace {

using namespace llvm;
using Role = Site::Role;

/// Whether `value` is, or starts off, what a compare-and-swap expects.
bool is_expected(const Value& value, bool joined) {
  return any_of(value.users(), [&](const User* user) {
    if (const auto* swap = dyn_cast<AtomicCmpXchgInst>(user)) return joined && swap->getCompareOperand() == &value;
    return isa<CastInst>(user) ? is_expected(*user, joined) : isa<PHINode>(user) && !joined && is_expected(*user, true);
  });
}

/// The usual loop around `atomicCAS` starts with a plain load, whose value only saves it a turn if it is right.
bool is_first_guess(const Instruction& access) { return isa<LoadInst>(access) && is_expected(access, false); }

class Instrumenter {
 public:
  Instrumenter(Function& function, Emitter& emitter, const Polling& polling)
      : function_(function), ir_(emitter), shadows_(function, emitter), polling_(polling) {}

  void run(const std::vector<Instruction*>& in_order) {
    for (Instruction* instruction : in_order) {
      ir_.go_to(*instruction);
      visit(*instruction);
    }
    shadows_.join_paths();
    for (Instruction* instruction : in_order) {
      if (!polling_.state.contains(instruction)) continue;
      ir_.SetInsertPoint(isa<PHINode>(instruction) ? &*instruction->getParent()->getFirstInsertionPt()
                                                   : instruction->getNextNode());
      ir_.serve("state", {ir_.bits_of(instruction)});
    }
    for (Instruction* instruction : replaced_) replace_and_erase(*instruction, ir_.getInt8(0));
  }

 private:
  void visit(Instruction& instruction) {
    const StringRef callee =
        isa<CallInst>(instruction) ? cast<CallInst>(instruction).getCalledOperand()->getName() : "";
    const Primitive primitive = primitive_of(instruction);
    if (callee == kFresh) {
      const Shadow site = ir_.add({.role = Role::declaration, .name = variable_name(instruction)});
      shadows_.set(&instruction, ir_.getInt64((site << kShadowBytes) | 1));
    }
    if (callee == kFresh || callee == kKeep) {
      replaced_.push_back(&instruction);
    } else if (isa<LoadInst, StoreInst, AtomicRMWInst, AtomicCmpXchgInst>(instruction)) {
      access(instruction);
    } else if (auto* range = dyn_cast<MemIntrinsic>(&instruction)) {
      copy_or_fill(*range);
    } else if (auto* fence = dyn_cast<FenceInst>(&instruction)) {
      // Two kinds of load use a fence only to stay in their loop.
      if (!StringRef(ir_.library_function()).starts_with("__ldc")) order(fence->getSyncScopeID());
    } else if (primitive == Primitive::barrier || primitive == Primitive::ballot || primitive == Primitive::shuffle) {
      meeting(cast<CallInst>(instruction), primitive);
    } else {
      shadows_.propagate(instruction);
      if (instruction.hasMetadata(kSignedMark)) overflow(cast<BinaryOperator>(instruction));
      if (const auto operation = guarded_division(instruction)) division(instruction, *operation);
      if (isa<ReturnInst>(instruction) && is_entry()) ir_.serve("end", {});
    }
  }

  [[nodiscard]] bool is_entry() const { return function_.getName() == StringRef(kEntrySymbol); }
  bool in_arguments(Value* pointer) const { return is_entry() && only_base(pointer) == function_.getArg(0); }
  void order(SyncScope::ID scope) { ir_.serve("fence", {ir_.getInt32(scope != SyncScope::SingleThread)}); }

  Site site_for(Role role, Value* pointer, Align alignment, std::uint64_t bytes) {
    shadows_.require(pointer, "in an address");
    Site site{.role = role, .bytes = bytes, .alignment = std::min<std::uint64_t>(alignment.value(), 16)};
    describe_variable(pointer, function_.getDataLayout(), site);
    return site;
  }

  template <typename Access>
  void access(Access& instruction, Role role, Type* type, AtomicOrdering ordering) {
    Value* pointer = instruction.getPointerOperand();
    if (in_arguments(pointer)) return;
    Site site = site_for(role, pointer, instruction.getAlign(), function_.getDataLayout().getTypeStoreSize(type));
    site.alignment = std::min(site.alignment, isa<LoadInst, StoreInst>(instruction) ? 16 : bit_ceil(site.bytes));
    site.polls = polling_.plain_loads.contains(&instruction);
    site.is_volatile = instruction.isVolatile() && !site.polls;
    site.is_atomic = instruction.isAtomic() || is_first_guess(instruction);
    if constexpr (std::is_same_v<Access, AtomicRMWInst>) {
      site.exchanges = instruction.getOperation() == AtomicRMWInst::Xchg;
    }
    site.result_is_used = !instruction.use_empty();
    site.block_scope =
        instruction.getSyncScopeID() == SyncScope::SingleThread || ir_.library_function().ends_with("_block");
    // CUDA's atomic functions are all relaxed, whatever they are built from.
    if (!ir_.library_function().empty()) ordering = AtomicOrdering::Monotonic;
    if (isReleaseOrStronger(ordering) && role != Role::load) order(instruction.getSyncScopeID());

    SmallVector<Value*> arguments{ir_.probe(site), bases_.of(pointer), pointer};
    const bool usual = has_single_bit(site.bytes) && site.bytes <= 8 && !instruction.isVolatile() &&
                       !site.block_scope && site.is_atomic == (role == Role::atomic);
    const std::string size = "." + std::to_string(usual ? site.bytes : 0);
    Value* address = nullptr;
    if (role == Role::load) {
      Value* answer = ir_.serve("load" + size, StructType::get(ir_.getPtrTy(), ir_.getInt64Ty()), arguments);
      address = ir_.CreateExtractValue(answer, 0);
      shadows_.set(&instruction, ir_.CreateExtractValue(answer, 1));
    } else if (role == Role::store) {
      arguments.append({ir_.bits_of(instruction.getOperand(0)), shadows_.of(instruction.getOperand(0))});
      address = ir_.serve("store" + size, ir_.getPtrTy(), arguments);
    } else {
      for (Value* operand : drop_begin(instruction.operands())) shadows_.require(operand, "in an atomic operation");
      address = ir_.serve("atomic" + size, ir_.getPtrTy(), arguments);
    }
    instruction.setOperand(instruction.getPointerOperandIndex(), address);
    ir_.SetInsertPoint(instruction.getNextNode());
    if (isAcquireOrStronger(ordering) && role != Role::store) order(instruction.getSyncScopeID());
  }

  void access(Instruction& instruction) {
    if (auto* load = dyn_cast<LoadInst>(&instruction)) access(*load, Role::load, load->getType(), load->getOrdering());
    if (auto* store = dyn_cast<StoreInst>(&instruction))
      access(*store, Role::store, getLoadStoreType(store), store->getOrdering());
    if (auto* change = dyn_cast<AtomicRMWInst>(&instruction))
      access(*change, Role::atomic, change->getType(), change->getOrdering());
    if (auto* swap = dyn_cast<AtomicCmpXchgInst>(&instruction)) {
      access(*swap, Role::atomic, swap->getCompareOperand()->getType(), swap->getSuccessOrdering());
    }
  }

  void copy_or_fill(MemIntrinsic& range) {
    shadows_.require(range.getLength(), "as a size");
    const auto* known = dyn_cast<ConstantInt>(range.getLength());
    const auto side = [&](Role role, Value* pointer, MaybeAlign alignment) {
      return SmallVector<Value*>{
          ir_.probe(site_for(role, pointer, alignment.valueOrOne(), known ? known->getZExtValue() : 1)),
          bases_.of(pointer), pointer};
    };
    SmallVector<Value*> arguments = side(Role::store, range.getRawDest(), range.getDestAlign());
    arguments.push_back(ir_.bits_of(range.getLength()));
    if (auto* copy = dyn_cast<MemTransferInst>(&range)) {
      arguments.append(side(Role::load, copy->getRawSource(), copy->getSourceAlign()));
      ir_.serve("copy", arguments);
    } else {
      Value* byte = cast<MemSetInst>(range).getValue();
      arguments.append({ir_.bits_of(byte), shadows_.of(byte)});
      ir_.serve("fill", arguments);
    }
    replaced_.push_back(&range);
  }

  void meeting(CallInst& site, Primitive primitive) {
    Value* last = site.getArgOperand(site.arg_size() - 1);
    shadows_.require(last, primitive == Primitive::shuffle ? "as a lane's number" : "in a vote");
    if (primitive == Primitive::barrier) {
      ir_.CreateStore(ir_.probe({.role = Role::barrier}), ir_.thread());
      return;
    }
    shadows_.require(site.getArgOperand(0), "as a mask");
    const bool shuffles = primitive == Primitive::shuffle;
    const Role role = shuffles                                      ? Role::shuffle
                      : site.use_empty() && last == ir_.getInt32(0) ? Role::warp_barrier
                                                                    : Role::vote;
    ir_.serve("warp", {ir_.probe({.role = role, .name = ir_.library_function()}), site.getArgOperand(0), last,
                       shadows_.of(site.getArgOperand(1))});
    ir_.SetInsertPoint(site.getNextNode());
    if (shuffles) shadows_.set(&site, ir_.serve("received", ir_.getInt64Ty(), {}));
  }

  void report_arithmetic(Instruction& operation, Value* wrong, const char* symbol, bool is_signed) {
    SmallVector<Value*> arguments{
        ir_.probe({.role = Role::arithmetic, .name = symbol, .bytes = operation.getType()->getScalarSizeInBits() / 8})};
    for (Value* operand : {operation.getOperand(0), operation.getOperand(1)}) {
      wrong = ir_.CreateAnd(wrong, shadows_.is_defined(operand));
      arguments.push_back(ir_.CreateIntCast(operand, ir_.getInt64Ty(), is_signed));
    }
    ir_.serve_if(wrong, "arithmetic", arguments);
  }

  void overflow(BinaryOperator& operation) {
    if (!operation.getType()->isIntegerTy() || operation.getType()->isIntegerTy(128)) return;
    const auto [checked, symbol] =
        operation.getOpcode() == Instruction::Add   ? std::pair(Intrinsic::sadd_with_overflow, "+")
        : operation.getOpcode() == Instruction::Sub ? std::pair(Intrinsic::ssub_with_overflow, "-")
                                                    : std::pair(Intrinsic::smul_with_overflow, "*");
    Value* both = ir_.CreateBinaryIntrinsic(checked, operation.getOperand(0), operation.getOperand(1));
    report_arithmetic(operation, ir_.CreateExtractValue(both, 1), symbol, true);
  }

  void division(Instruction& site, Instruction::BinaryOps operation) {
    const DILocation* place = site.getDebugLoc();
    if (!is_users(place) && !(place && place->getFilename().ends_with("/anywarp/python.cuh"))) return;
    const bool is_signed = operation == Instruction::SDiv || operation == Instruction::SRem;
    Value* wrong = ir_.CreateIsNull(site.getOperand(1));
    if (is_signed) {
      Value* least =
          ir_.CreateICmpEQ(site.getOperand(0), ir_.getInt(APInt::getSignMask(site.getType()->getScalarSizeInBits())));
      wrong = ir_.CreateOr(wrong, ir_.CreateAnd(least, ir_.CreateIsNull(ir_.CreateNot(site.getOperand(1)))));
    }
    report_arithmetic(site, wrong, operation == Instruction::SDiv || operation == Instruction::UDiv ? "/" : "%",
                      is_signed);
  }

  Function& function_;
  Emitter& ir_;
  Shadows shadows_;
  Bases bases_;
  const Polling& polling_;
  std::vector<Instruction*> replaced_;
};

void instrument(Function& function, std::vector<Site>& sites) {
  EliminateUnreachableBlocks(function);
  simplify_locals(function);
  const Polling polling = find_polling(function);
  std::vector<Instruction*> in_order;
  for (BasicBlock* block : ReversePostOrderTraversal<Function*>(&function))
    append_range(in_order, make_pointer_range(*block));

  Builder top(&*function.getEntryBlock().begin());
  const bool is_entry = function.getName() == StringRef(kEntrySymbol);
  CallInst* thread = is_entry ? call(top, Twine(kServicePrefix) + "begin", top.getPtrTy(),
                                     {top.CreateIntrinsic(top.getPtrTy(), Intrinsic::frameaddress, {top.getInt32(0)})})
                              : call(top, Twine(kServicePrefix) + "thread", top.getPtrTy(), {});
  Emitter emitter(sites, thread);
  Instrumenter(function, emitter, polling).run(in_order);
  // Inserting goes on before an instruction of its own, as any of the function's may be replaced.
  emitter.SetInsertPoint(thread->getNextNode());
  auto* marker = cast<Instruction>(emitter.CreateFreeze(thread));
  emitter.SetInsertPoint(marker);
  gather_locals(function, emitter);
  // What clang knew of the function's effects holds no longer.
  function.removeFnAttr(Attribute::Memory);
  for (CallInst* site : all_of_kind<CallInst>(function)) {
    if (is_opaque_call(*site)) site->removeFnAttr(Attribute::Memory);
  }
}

}  // namespace

std::vector<Site> instrument(Module& module, const SharedLayout& shared) {
  std::vector<Site> sites(1);
  for (const GlobalVariable& global : module.globals()) {
    if (global.getSection() != kSharedSection) continue;
    sites[0].variables.push_back({variable_name(global), shared.offsets.lookup(global.getName()),
                                  module.getDataLayout().getTypeAllocSize(global.getValueType())});
  }
  sites[0].bytes = shared.bytes;
  for (LoadInst* load : all_of_kind<LoadInst>(*module.getFunction(kEntrySymbol))) {
    std::int64_t offset = 0;
    GetPointerBaseWithConstantOffset(load->getPointerOperand(), offset, module.getDataLayout());
    if (load->getType()->isPointerTy() && load->hasMetadata(kNameMark))
      sites[0].parameters.push_back({variable_name(*load), static_cast<std::uint64_t>(offset)});
  }
  for (Function& function : module) {
    if (!function.isDeclaration()) instrument(function, sites);
  }
  StripDebugInfo(module);
  return sites;
}

}  // namespace anywarp::cpu::check
