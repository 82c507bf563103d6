#include "cpu/check/compile/shadows.h"

#include "cpu/check/compile/prepare.h"

namespace anywarp::cpu::check {
namespace {

using namespace llvm;

Shadow all_bytes_of(const Type* type) {
  const std::uint64_t bytes = type->isPointerTy() ? 8 : divideCeil(type->getPrimitiveSizeInBits(), 8);
  return (Shadow{1} << std::min<std::uint64_t>(bytes, kShadowBytes)) - 1;
}

Shadow bytes_kept_by(const APInt& mask) {
  Shadow kept = 0;
  for (unsigned byte = 0; byte < std::min(mask.getBitWidth() / 8, kShadowBytes); ++byte) {
    kept |= Shadow{mask.extractBits(8, 8 * byte).isAllOnes()} << byte;
  }
  return kept;
}

bool is_zero(const Value* shadow) { return isa<ConstantInt>(shadow) && cast<ConstantInt>(shadow)->isZero(); }

}  // namespace

Shadows::Shadows(Function& function, Emitter& emitter) : ir_(emitter) {
  SmallVector<const Value*> pending;
  for (const Instruction& instruction : instructions(function)) {
    if (primitive_of(instruction) == Primitive::shuffle) pending.push_back(&instruction);
  }
  while (!pending.empty()) {
    const Value* value = pending.pop_back_val();
    if (after_shuffles_.insert(value).second) append_range(pending, value->users());
  }
}

Value* Shadows::of(Value* value) {
  Value* known = shadows_.lookup(value);
  return known ? known : ir_.getInt64(0);
}

Value* Shadows::is_defined(Value* value) { return ir_.CreateIsNull(ir_.CreateAnd(of(value), kUndefinedBytes)); }

void Shadows::report_if(Value* condition, Value* shadow, const char* use) {
  if (!is_zero(shadow))
    ir_.serve_if(condition, "undefined", {ir_.probe({.role = Site::Role::use, .name = use}), shadow});
}

void Shadows::require(Value* value, const char* use) { report_if(ir_.CreateNot(is_defined(value)), of(value), use); }

Value* Shadows::with_bytes(Value* shadow, Value* bytes) {
  return ir_.CreateOr(ir_.CreateAnd(shadow, ~kUndefinedBytes), bytes);
}

/// For the operators that take values apart and put them together, as bit fields and split structs need; else null.
/// A byte of the result is undefined only if all of its bits are.
Value* Shadows::moved(BinaryOperator& operation) {
  const auto* constant = dyn_cast<ConstantInt>(operation.getOperand(1));
  const bool in_source = operation.hasMetadata(kSourceMark);
  const unsigned opcode = operation.getOpcode();
  const bool by_constant =
      constant && (operation.isShift() || opcode == Instruction::And || (opcode == Instruction::Mul && !in_source));
  if (!operation.getType()->isIntegerTy() || (!by_constant && opcode != Instruction::Or)) return nullptr;
  const Shadow all = all_bytes_of(operation.getType());
  for (Value* operand : operation.operands()) {
    Value* wholly = ir_.CreateICmpEQ(ir_.CreateAnd(of(operand), all | kFromAbsentLane), ir_.getInt64(all));
    if (in_source) report_if(wholly, of(operand), "in arithmetic");
  }
  Value* shadow = of(operation.getOperand(0));
  Value* bytes = ir_.CreateAnd(shadow, all);
  if (opcode == Instruction::Or) {
    Value* other = of(operation.getOperand(1));
    return ir_.CreateSelect(ir_.CreateIsNull(bytes), other, ir_.CreateOr(shadow, ir_.CreateAnd(other, all)));
  }
  if (opcode == Instruction::And) return with_bytes(shadow, ir_.CreateAnd(bytes, bytes_kept_by(constant->getValue())));
  if (opcode == Instruction::Mul) {  // One byte is spread over a word.
    return with_bytes(shadow, ir_.CreateSelect(ir_.CreateIsNull(bytes), bytes, ir_.getInt64(all)));
  }
  const auto shifted = [&](std::uint64_t by) {
    return ir_.CreateBinOp(opcode == Instruction::Shl ? Instruction::Shl : Instruction::LShr, bytes, ir_.getInt64(by));
  };
  const std::uint64_t bits = constant->getLimitedValue(std::uint64_t{8} * kShadowBytes);
  return with_bytes(shadow, ir_.CreateAnd(ir_.CreateAnd(shifted(bits / 8), shifted(divideCeil(bits, 8))), all));
}

Value* Shadows::computed(Instruction& instruction) {
  const char* use = instruction.isTerminator()  ? "in a branch"
                    : isa<CmpInst>(instruction) ? "in a comparison"
                                                : "in arithmetic";
  const bool passes_on = after_shuffles_.contains(&instruction) && !instruction.getType()->isVoidTy();
  Value* result = ir_.getInt64(0);
  for (Value* operand : instruction.operands()) {
    Value* shadow = of(operand);
    if (is_zero(shadow)) continue;
    Value* undefined = ir_.CreateNot(is_defined(operand));
    if (passes_on) {
      Value* absent = ir_.CreateAnd(undefined, ir_.CreateIsNeg(shadow));
      result = ir_.CreateSelect(absent, ir_.CreateOr(shadow, kUndefinedBytes), result);
      undefined = ir_.CreateXor(undefined, absent);
    }
    report_if(undefined, shadow, use);
  }
  return result;
}

void Shadows::propagate(Instruction& instruction) {
  Value* shadow = nullptr;
  if (auto* join = dyn_cast<PHINode>(&instruction)) {
    shadow = ir_.CreatePHI(ir_.getInt64Ty(), join->getNumIncomingValues());
    joins_.push_back(join);
  } else if (auto* choice = dyn_cast<SelectInst>(&instruction);
             choice && !choice->getCondition()->getType()->isVectorTy()) {
    require(choice->getCondition(), "in a branch");
    shadow = ir_.CreateSelect(choice->getCondition(), of(choice->getTrueValue()), of(choice->getFalseValue()));
  } else if (auto* step = dyn_cast<GetElementPtrInst>(&instruction)) {
    // An address that is undefined is reported where it is used.
    shadow = of(step->getPointerOperand());
    for (Value* index : step->indices()) {
      if (!is_zero(of(index))) shadow = ir_.CreateSelect(is_defined(index), shadow, of(index));
    }
  } else if (isa<TruncInst, ZExtInst, SExtInst, BitCastInst, PtrToIntInst, IntToPtrInst, FreezeInst>(instruction)) {
    shadow = ir_.CreateAnd(of(instruction.getOperand(0)), ~kUndefinedBytes | all_bytes_of(instruction.getType()));
  } else if (isa<InsertValueInst, InsertElementInst, ExtractElementInst, ShuffleVectorInst, ReturnInst>(instruction) ||
             is_opaque_call(instruction)) {
    return;
  } else if (auto* operation = dyn_cast<BinaryOperator>(&instruction)) {
    shadow = moved(*operation);
  }
  set(&instruction, shadow ? shadow : computed(instruction));
}

void Shadows::join_paths() {
  for (PHINode* join : joins_) {
    for (unsigned i = 0; i < join->getNumIncomingValues(); ++i) {
      cast<PHINode>(of(join))->addIncoming(of(join->getIncomingValue(i)), join->getIncomingBlock(i));
    }
  }
}

}  // namespace anywarp::cpu::check
