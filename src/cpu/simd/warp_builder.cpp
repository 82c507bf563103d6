#include "cpu/simd/warp_builder.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/ConstantRange.h>
#include <llvm/IR/MDBuilder.h>

#include "base/platform/processor.h"
#include "cpu/simd/widen.h"

namespace anywarp::cpu {
namespace {

using namespace llvm;

Function& declare_warp_function(const Function& thread, const Geometry& geometry) {
  LLVMContext& context = thread.getContext();
  Type* pointer = PointerType::getUnqual(context);
  Type* number = Type::getInt32Ty(context);
  auto* type =
      FunctionType::get(number, {pointer, pointer, pointer, pointer, number, number, pointer, pointer, number}, false);
  Function* warp =
      Function::Create(type, GlobalValue::InternalLinkage, "warp", const_cast<llvm::Module*>(thread.getParent()));
  warp->setDoesNotThrow();
  warp->addFnAttr(Attribute::AlwaysInline);
  warp->addFnAttr(Attribute::NullPointerIsValid);
  warp->addParamAttrs(kArgumentsParameter, AttrBuilder(context, thread.getAttributes().getParamAttrs(0)));
  warp->addDereferenceableParamAttr(kContextParameter, sizeof(Context));
  const auto below = [&](std::uint32_t limit) {
    return Attribute::get(context, Attribute::Range, ConstantRange(APInt(32, 0), APInt(32, limit)));
  };
  warp->addParamAttr(kBlockXParameter, below(0x7fffffff));
  warp->addParamAttr(kWarpParameter, below(geometry.warps()));
  BasicBlock::Create(context, "variables", warp);
  return *warp;
}

}  // namespace

WarpBuilder::WarpBuilder(const LaneShapes& shapes, const SharedLayout& shared)
    : Builder(shapes.thread.getContext()),
      shapes(shapes),
      geometry(shapes.geometry),
      function(declare_warp_function(shapes.thread, shapes.geometry)),
      mask(all_lanes()),
      shared_(shared) {
  BasicBlock* start = new_block("start");
  BranchInst::Create(start, &function.getEntryBlock());
  SetInsertPoint(start);
}

BasicBlock* WarpBuilder::new_block(const Twine& name) { return BasicBlock::Create(getContext(), name, &function); }

AllocaInst* WarpBuilder::scratch(Type* type) {
  return Builder(function.getEntryBlock().getTerminator()).CreateAlloca(type);
}

Value* WarpBuilder::bits(Value* truths) {
  return CreateBitCast(truths, getIntNTy(cast<FixedVectorType>(truths->getType())->getNumElements()));
}

Value* WarpBuilder::all(Value* truths) {
  Value* number = bits(truths);
  return CreateICmpEQ(number, Constant::getAllOnesValue(number->getType()));
}

Value* WarpBuilder::segment_of(Value* vector, unsigned segment) {
  if (geometry.segments() == 1) return vector;
  return CreateShuffleVector(vector, createSequentialMask(segment * geometry.segment, geometry.segment, 0));
}

Value* WarpBuilder::concatenate(ArrayRef<Value*> segments) {
  return segments.size() == 1 ? segments.front() : concatenateVectors(*this, segments);
}

Value* WarpBuilder::permute(Value* words, unsigned first, Value* picks) {
  Type* type = picks->getType();
  return CreateIntrinsic(type, Intrinsic::lookupIntrinsicID(platform::instruction_set().permute_intrinsic),
                         {CreateExtractVector(type, words, first), picks});
}

Value* WarpBuilder::translate_constant(const Value* value) {
  if (isa<llvm::Argument>(value)) return function.getArg(kArgumentsParameter);
  if (is_shared(*value)) {
    const bool dynamic = cast<GlobalVariable>(value)->getSection() == kDynamicSharedSection;
    return CreateConstGEP1_64(getInt8Ty(), function.getArg(dynamic ? kDynamicSharedParameter : kSharedParameter),
                              shared_.offsets.lookup(value->getName()));
  }
  const auto* expression = dyn_cast<ConstantExpr>(value);
  if (!expression) return const_cast<Value*>(value);
  Instruction* spelt_out = expression->getAsInstruction();
  for (Use& operand : spelt_out->operands()) operand.set(translate_constant(operand));
  return Insert(spelt_out);
}

const WarpBuilder::Variables& WarpBuilder::variables(DenseMap<const Value*, Variables>& table,
                                                     const Instruction& instruction) {
  Variables& parts = table[&instruction];
  if (!parts.empty()) return parts;
  const Shape shape = shapes.of(&instruction);
  const unsigned bases = shape.uniform() ? 1 : shape.strided() ? geometry.segments() : 0;
  for (unsigned i = 0; i < bases; ++i) parts.push_back(scratch(instruction.getType()));
  if (shape.guarded) parts.push_back(scratch(getInt1Ty()));
  // A guarded phi's vector cannot be recomputed from its operands.
  if (shape.varying() || (shape.guarded && isa<PHINode>(instruction)))
    parts.push_back(scratch(wide(instruction.getType())));
  return parts;
}

Lanes WarpBuilder::load(const Variables& variables, const Instruction& instruction) {
  Lanes lanes;
  for (AllocaInst* variable : variables) {
    Value* part = CreateLoad(variable->getAllocatedType(), variable);
    if (part->getType() == instruction.getType()) {
      lanes.bases.push_back(part);
    } else {
      (part->getType()->isVectorTy() ? lanes.vector : lanes.guard) = part;
    }
  }
  return lanes;
}

void WarpBuilder::store(const Variables& variables, const Lanes& lanes) {
  Values parts(lanes.bases.begin(), lanes.bases.end());
  if (lanes.guard) parts.push_back(lanes.guard);
  parts.push_back(lanes.vector);
  for (const auto [variable, part] : zip(variables, parts)) CreateStore(part, variable);
}

void WarpBuilder::forget(const Variables& variables) {
  for (AllocaInst* variable : variables) CreateStore(PoisonValue::get(variable->getAllocatedType()), variable);
}

bool WarpBuilder::crosses_blocks(const Instruction& instruction) const {
  return any_of(instruction.users(), [&](const User* user) {
    return cast<Instruction>(user)->getParent() != instruction.getParent() || isa<PHINode>(user) ||
           shapes.of(user).guarded || shapes.flips_lanes(*user);
  });
}

const Lanes& WarpBuilder::lookup(const Value* value) {
  if (!at_hand_.contains(value)) {
    const auto* instruction = dyn_cast<Instruction>(value);
    Lanes lanes = instruction ? load(variables(kept_, *instruction), *instruction) : Lanes{{translate_constant(value)}};
    at_hand_[value] = std::move(lanes);
  }
  return at_hand_[value];
}

Value* WarpBuilder::base(const Value* value, unsigned segment) {
  const Lanes& lanes = lookup(value);
  return lanes.bases[lanes.bases.size() == 1 ? 0 : segment];
}

Value* WarpBuilder::guard(const Value* value) { return lookup(value).guard; }

Value* WarpBuilder::vector_from_bases(const Value* value, std::int64_t stride) {
  Type* step_type = value->getType()->isPointerTy() ? getInt64Ty() : value->getType();
  SmallVector<Constant*> steps;
  for (unsigned lane = 0; lane < geometry.lanes; ++lane) {
    steps.push_back(ConstantInt::getSigned(step_type, stride * (lane % geometry.segment)));
  }
  Value* bases = base(value, 0);
  if (geometry.segments() > 1 || !bases->getType()->isPointerTy()) {
    Values segments;
    for (unsigned i = 0; i < geometry.segments(); ++i)
      segments.push_back(CreateVectorSplat(geometry.segment, base(value, i)));
    bases = concatenate(segments);
  }
  Constant* offsets = ConstantVector::get(steps);
  return value->getType()->isPointerTy() ? CreatePtrAdd(bases, offsets) : CreateAdd(bases, offsets);
}

Value* WarpBuilder::vector(const Value* value) {
  if (Value* known = lookup(value).vector) return known;
  const Shape shape = shapes.of(value);
  Value* made = shape.uniform()  ? splat(scalar(value))
                : !shape.guarded ? vector_from_bases(value, shape.stride)
                                 : widen_operation(*this, *cast<Instruction>(value));
  return at_hand_[value].vector = made;
}

void WarpBuilder::define(const Instruction& instruction, const Lanes& lanes) {
  at_hand_[&instruction] = lanes;
  if (crosses_blocks(instruction)) store(variables(kept_, instruction), lanes);
}

void WarpBuilder::enter(const BasicBlock& block) {
  at_hand_.clear();
  for (const PHINode& phi : block.phis()) define(phi, load(variables(sent_, phi), phi));
  forget_sent(block);
}

void WarpBuilder::send_along_edge(const BasicBlock& from, const BasicBlock& to, Value* lanes) {
  if (to.phis().empty()) return;
  const bool blends = shapes.joins_lanes(&to);
  for (const PHINode& phi : to.phis()) {
    const Value* value = phi.getIncomingValueForBlock(&from);
    const Shape shape = shapes.of(&phi);
    Lanes sent;
    if (shape.uniform()) sent.bases.push_back(scalar(value));
    for (unsigned i = 0; shape.strided() && i < geometry.segments(); ++i) sent.bases.push_back(base(value, i));
    if (shape.guarded) sent.guard = guard(value) ? guard(value) : getTrue();
    if (shape.guarded || shape.varying()) sent.vector = vector(value);
    if (blends) sent.vector = CreateSelect(lanes, sent.vector, load(variables(sent_, phi), phi).vector);
    store(variables(sent_, phi), sent);
  }
}

void WarpBuilder::forget_values(const BasicBlock& block) {
  for (const Instruction& instruction : block) {
    if (crosses_blocks(instruction)) forget(variables(kept_, instruction));
  }
}

void WarpBuilder::forget_sent(const BasicBlock& block) {
  for (const PHINode& phi : block.phis()) forget(variables(sent_, phi));
}

void WarpBuilder::aside(function_ref<void()> emit) {
  auto before = at_hand_;
  emit();
  at_hand_ = std::move(before);
}

Value* WarpBuilder::choose(Value* condition, function_ref<Value*()> when_true, function_ref<Value*()> when_false,
                           Odds odds) {
  BasicBlock* likely = new_block("likely");
  BasicBlock* unlikely = new_block("unlikely");
  BasicBlock* after = new_block("chosen");
  MDNode* weights = odds == Odds::mostly_true ? MDBuilder(getContext()).createLikelyBranchWeights() : nullptr;
  CreateCondBr(CreateFreeze(condition), likely, unlikely, weights);
  PHINode* result = nullptr;
  for (const auto& [block, emit] : {std::pair(likely, when_true), std::pair(unlikely, when_false)}) {
    SetInsertPoint(block);
    Value* value = nullptr;
    aside([&] { value = emit(); });
    if (value) {
      if (!result) result = PHINode::Create(value->getType(), 2, "", after);
      result->addIncoming(value, GetInsertBlock());
    }
    CreateBr(after);
  }
  SetInsertPoint(after);
  return result;
}

WarpBuilder::Values WarpBuilder::for_each_lane(const Values& operands, ArrayRef<Type*> results,
                                               function_ref<Values(const Values&)> body) {
  // Lanes are picked through memory, where truths need a byte each.
  const auto in_memory = [&](Type* type) { return type->isIntegerTy(1) ? getInt8Ty() : type; };
  Values inputs;
  for (Value* operand : operands) {
    Type* type = wide(in_memory(operand->getType()->getScalarType()));
    inputs.push_back(operand->getType()->isVectorTy() ? scratch(type) : nullptr);
    if (inputs.back()) CreateStore(CreateZExtOrBitCast(operand, type), inputs.back());
  }
  Values outputs;
  for (Type* type : results) outputs.push_back(scratch(wide(in_memory(type))));

  Value* first = full() ? getInt32(0) : CreateZExt(bits(mask), getInt32Ty());
  BasicBlock* before = GetInsertBlock();
  BasicBlock* turn = new_block("lane");
  CreateBr(turn);
  SetInsertPoint(turn);
  PHINode* progress = CreatePHI(getInt32Ty(), 2);  // The lane if all are active, and otherwise those still to do.
  Value* next = progress;
  for (int unrolled = full() ? 4 : 1; unrolled > 0; --unrolled) {
    Value* lane = CreateZExt(full() ? next : CreateBinaryIntrinsic(Intrinsic::cttz, progress, getTrue()), getInt64Ty());
    Values elements;
    for (const auto [operand, input] : zip(operands, inputs)) {
      Type* type = operand->getType()->getScalarType();
      elements.push_back(
          input ? CreateTruncOrBitCast(CreateLoad(in_memory(type), CreateGEP(in_memory(type), input, lane)), type)
                : operand);
    }
    const Values made = body(elements);
    for (const auto [value, output] : zip(made, outputs)) {
      Type* type = in_memory(value->getType());
      CreateStore(CreateZExtOrBitCast(value, type), CreateGEP(type, output, lane));
    }
    next = full() ? CreateNUWAdd(next, getInt32(1)) : CreateAnd(progress, CreateSub(progress, getInt32(1)));
  }
  progress->addIncoming(first, before);
  progress->addIncoming(next, GetInsertBlock());
  BasicBlock* after = new_block("lanes.done");
  CreateCondBr(CreateICmpEQ(next, getInt32(full() ? geometry.lanes : 0)), after, turn);
  SetInsertPoint(after);
  for (const auto [type, output] : zip(results, outputs)) {
    output = CreateTruncOrBitCast(CreateLoad(wide(in_memory(type)), output), wide(type));
  }
  return outputs;
}

}  // namespace anywarp::cpu
