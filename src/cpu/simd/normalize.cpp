#include "cpu/simd/normalize.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <bit>

#include "cpu/lower/host_target.h"
#include "cpu/lower/primitives.h"

namespace anywarp::cpu {
namespace {

using namespace llvm;

constexpr std::uint64_t kLongestUnrolledCopy = 16;  // In pieces.

bool is_hint(const IntrinsicInst& site) {
  return site.getType()->isVoidTy() && (site.isAssumeLikeIntrinsic() || site.getIntrinsicID() == Intrinsic::prefetch);
}

/// The element size of the local array that `pointer` points into, if it is of numbers; otherwise 0.
std::uint64_t local_element_bytes(const Value* pointer) {
  const auto* variable = dyn_cast<AllocaInst>(getUnderlyingObject(pointer));
  if (!variable) return 0;
  Type* type = variable->getAllocatedType();
  while (type->isArrayTy()) type = type->getArrayElementType();
  return type->getPrimitiveSizeInBits() / 8;
}

void expand(MemIntrinsic& site) {
  const auto* length = dyn_cast<ConstantInt>(site.getLength());
  auto* copy = dyn_cast<MemTransferInst>(&site);
  if (!length || length->isZero()) return;
  const std::uint64_t local =
      std::max(local_element_bytes(site.getDest()), copy ? local_element_bytes(copy->getSource()) : 0);
  const std::uint64_t piece = std::min(local ? local : 4, std::uint64_t{1} << std::countr_zero(length->getZExtValue()));
  const std::uint64_t count = length->getZExtValue() / piece;
  const bool unrolled = count <= kLongestUnrolledCopy;
  if (!unrolled && (local == 0 || isa<MemMoveInst>(site))) return;

  Builder builder(&site);
  IntegerType* type = builder.getIntNTy(8 * piece);
  const auto read = [&](Value* index) -> Value* {
    if (copy) return builder.CreateLoad(type, builder.CreateGEP(type, copy->getRawSource(), index), site.isVolatile());
    return builder.CreateMul(builder.CreateZExt(cast<MemSetInst>(site).getValue(), type),
                             builder.getInt(APInt::getSplat(8 * piece, APInt(8, 1))));
  };
  const auto write = [&](Value* index, Value* value) {
    builder.CreateStore(value, builder.CreateGEP(type, site.getRawDest(), index), site.isVolatile());
  };
  if (unrolled) {
    SmallVector<Value*> values;
    for (std::uint64_t i = 0; i < count; ++i) values.push_back(read(builder.getInt64(i)));
    for (std::uint64_t i = 0; i < count; ++i) write(builder.getInt64(i), values[i]);
  } else {
    const auto [body, index] = SplitBlockAndInsertSimpleForLoop(builder.getInt64(count), site.getIterator());
    builder.SetInsertPoint(body);
    write(index, read(index));
  }
  site.eraseFromParent();
}

/// All accesses to `variable`, if they are aligned loads and stores of one size and its address goes nowhere else.
std::vector<Instruction*> uniform_accesses(AllocaInst& variable) {
  const DataLayout& sizes = variable.getDataLayout();
  std::vector<Instruction*> accesses;
  SetVector<Value*> pointers;
  pointers.insert(&variable);
  for (std::size_t next = 0; next < pointers.size(); ++next) {
    for (const Use& use : pointers[next]->uses()) {
      auto* user = cast<Instruction>(use.getUser());
      if (isa<GetElementPtrInst>(user)) {
        pointers.insert(user);
        continue;
      }
      if (!isa<LoadInst>(user) && !(isa<StoreInst>(user) && use.getOperandNo() == 1)) return {};
      const std::uint64_t bytes = sizes.getTypeStoreSize(getLoadStoreType(user));
      if (getLoadStoreAlignment(user).value() < bytes) return {};
      if (!accesses.empty() && bytes != sizes.getTypeStoreSize(getLoadStoreType(accesses.front()))) return {};
      accesses.push_back(user);
    }
  }
  return accesses;
}

Value* byte_offset(Builder& builder, Value* pointer) {
  auto* step = dyn_cast<GetElementPtrInst>(pointer);
  if (!step) return builder.getInt64(0);
  SmallMapVector<Value*, APInt, 4> scaled;
  APInt constant(64, 0);
  step->collectOffset(step->getDataLayout(), 64, scaled, constant);
  Value* offset = builder.CreateAdd(byte_offset(builder, step->getPointerOperand()), builder.getInt(constant));
  for (const auto& [index, scale] : scaled) {
    offset = builder.CreateAdd(
        offset, builder.CreateMul(builder.CreateSExtOrTrunc(index, builder.getInt64Ty()), builder.getInt(scale)));
  }
  return offset;
}

void widen_local(AllocaInst& variable, unsigned lanes) {
  const auto size = variable.getAllocationSize(variable.getDataLayout());
  if (!size || !variable.isStaticAlloca()) return;
  const std::uint64_t each = alignTo(*size, variable.getAlign());
  const std::vector<Instruction*> accesses = uniform_accesses(variable);
  Builder builder(&variable);
  AllocaInst* all = builder.CreateAlloca(ArrayType::get(builder.getInt8Ty(), each * lanes));
  all->setAlignment(std::max(variable.getAlign(), Align(64)));
  Value* lane = builder.CreateZExt(read_register(builder, kVectorLane), builder.getInt64Ty());
  const std::uint64_t apart =
      accesses.empty() ? each : variable.getDataLayout().getTypeStoreSize(getLoadStoreType(accesses.front()));
  Value* own = builder.CreatePtrAdd(all, builder.CreateMul(lane, builder.getInt64(apart)));
  for (Instruction* access : accesses) {
    builder.SetInsertPoint(access);
    Value* offset =
        builder.CreateMul(byte_offset(builder, getLoadStorePointerOperand(access)), builder.getInt64(lanes));
    access->setOperand(isa<StoreInst>(access) ? 1 : 0, builder.CreatePtrAdd(own, offset));
  }
  replace_and_erase(variable, own);
}

/// `i < 0 ? n : 0`, which a negative index adds to itself, becomes a shift, whose lanes can be seen to agree.
void expose_sign(SelectInst& choice) {
  using namespace PatternMatch;
  Value* index = nullptr;
  Value* extent = nullptr;
  const auto negative = m_SpecificICmp(ICmpInst::ICMP_SLT, m_Value(index), m_Zero());
  if (!choice.getType()->isIntegerTy() || !match(&choice, m_Select(negative, m_Value(extent), m_Zero()))) return;
  if (!index->getType()->isIntegerTy()) return;
  Builder builder(&choice);
  Value* sign = builder.CreateAShr(index, index->getType()->getIntegerBitWidth() - 1);
  replace_and_erase(choice,
                    builder.CreateAnd(builder.CreateSExtOrTrunc(sign, choice.getType()), builder.CreateFreeze(extent)));
}

}  // namespace

void simplify_memory_accesses(Function& thread, const Geometry& geometry) {
  run_passes(*thread.getParent(), "function(scalarizer<load-store>)");
  for (IntrinsicInst* site : all_of_kind<IntrinsicInst>(thread)) {
    if (is_hint(*site)) {
      site->eraseFromParent();
    } else if (auto* transfer = dyn_cast<MemIntrinsic>(site)) {
      expand(*transfer);
    }
  }
  for (SelectInst* choice : all_of_kind<SelectInst>(thread)) expose_sign(*choice);
  for (AllocaInst* variable : all_of_kind<AllocaInst>(thread)) widen_local(*variable, geometry.lanes);
}

void normalize_control_flow(Function& thread) {
  run_passes(*thread.getParent(), "function(adce,lower-switch,unreachableblockelim)");
  // A barrier that comes before a divergent branch is not part of that branch's region.
  for (CallInst* site : all_of_kind<CallInst>(thread)) {
    if (primitive_of(*site) == Primitive::barrier) site->getParent()->splitBasicBlock(site->getNextNode());
  }
  BasicBlock* end = BasicBlock::Create(thread.getContext(), "end", &thread);
  for (BasicBlock& block : thread) {
    if (&block == end || !isa<ReturnInst, UnreachableInst>(block.getTerminator())) continue;
    ReplaceInstWithInst(block.getTerminator(), BranchInst::Create(end));
  }
  ReturnInst::Create(thread.getContext(), end);
  run_passes(*thread.getParent(), "function(fix-irreducible,loop-simplify,lcssa)");
}

}  // namespace anywarp::cpu
