#include "cpu/simd/warp_operations.h"

#include "base/platform/processor.h"

namespace anywarp::cpu {
namespace {

using namespace llvm;

Value* voters(WarpBuilder& warp, const Value* vote) {
  return warp.CreateZExt(warp.bits(warp.active_where(warp.CreateIsNotNull(warp.vector(vote)))), warp.getInt32Ty());
}

Lanes shuffle(WarpBuilder& warp, const Value* value, const Value* source) {
  Value* offered = warp.vector(value);
  offered = warp.CreateSelect(warp.mask, offered, Constant::getNullValue(offered->getType()));
  Value* lanes = warp.CreateAnd(warp.CreateFreeze(warp.narrowest(source)), kWarpSize - 1);
  if (warp.shapes.of(source).uniform()) return {{warp.CreateExtractElement(offered, lanes)}};
  const platform::InstructionSet& isa = platform::instruction_set();
  if (isa.permute_intrinsic.empty()) {
    Value* result = PoisonValue::get(offered->getType());
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      result = warp.CreateInsertElement(
          result, warp.CreateExtractElement(offered, warp.CreateExtractElement(lanes, lane)), lane);
    }
    return {.vector = result};
  }
  // Each register of the result picks from each register of the source, and keeps what the lane number's top says.
  const unsigned native = isa.vector_bytes / 4;
  WarpBuilder::Values parts;
  for (unsigned to = 0; to < kWarpSize; to += native) {
    Value* wanted = warp.CreateExtractVector(FixedVectorType::get(warp.getInt32Ty(), native), lanes, to);
    Value* picked = nullptr;
    for (unsigned from = 0; from < kWarpSize; from += native) {
      Value* found = warp.permute(offered, from, wanted);
      picked = picked ? warp.CreateSelect(warp.CreateICmpUGE(wanted, ConstantInt::get(wanted->getType(), from)), found,
                                          picked)
                      : found;
    }
    parts.push_back(picked);
  }
  return {.vector = warp.concatenate(parts)};
}

}  // namespace

bool is_warp_operation(const Instruction& instruction) {
  const Primitive kind = primitive_of(instruction);
  return kind == Primitive::barrier || kind == Primitive::shuffle || kind == Primitive::ballot ||
         kind == Primitive::active_mask;
}

Lanes widen_warp_operation(WarpBuilder& warp, const CallInst& site) {
  switch (primitive_of(site)) {
    case Primitive::barrier: {
      Value* votes = warp.CreateUnaryIntrinsic(Intrinsic::ctpop, voters(warp, site.getArgOperand(0)));
      return {{call(warp, "__aw_barrier", site.getType(), {votes})}};
    }
    case Primitive::shuffle:
      return shuffle(warp, site.getArgOperand(1), site.getArgOperand(2));
    case Primitive::ballot: {
      Value* members = warp.narrowest(site.getArgOperand(0));
      Value* votes = voters(warp, site.getArgOperand(1));
      if (members->getType()->isVectorTy()) return {.vector = warp.CreateAnd(members, warp.splat(votes))};
      return {{warp.CreateAnd(members, votes)}};
    }
    default:
      return {{warp.bits(warp.mask)}};
  }
}

}  // namespace anywarp::cpu
