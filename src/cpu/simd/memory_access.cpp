#include "cpu/simd/memory_access.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Support/SaveAndRestore.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

#include "base/platform/processor.h"

namespace anywarp::cpu {
namespace {

using namespace llvm;
using Values = WarpBuilder::Values;

/// In elements. Beyond this a gather is cheaper than loading the gaps too.
constexpr std::int64_t kWidestContiguousStep = 4;

bool only_in_shared_memory(const Value* pointer) {
  SmallVector<const Value*> objects;
  getUnderlyingObjects(pointer, objects, nullptr, 0);
  return all_of(objects, [](const Value* object) { return is_shared(*object); });
}

/// A load if `value` is null, and otherwise a store.
class Access {
 public:
  Access(WarpBuilder& warp, const Instruction& instruction, const Value* value)
      : warp_(warp),
        instruction_(instruction),
        pointer_(getLoadStorePointerOperand(&instruction)),
        value_(value),
        type_(getLoadStoreType(&instruction)),
        bytes_(static_cast<std::int64_t>(instruction.getDataLayout().getTypeStoreSize(type_))),
        ordered_(instruction.isVolatile() || instruction.isAtomic()) {}

  Value* emit() {
    // Masked accesses cannot be volatile, so the compiler is kept from moving them in another way.
    if (ordered_) fence();
    Value* result = emit_by_shape();
    if (ordered_) fence();
    return result;
  }

 private:
  void fence() {
    const bool between_cores = instruction_.isAtomic() && value_;
    warp_.CreateFence(AtomicOrdering::SequentiallyConsistent,
                      between_cores ? SyncScope::System : SyncScope::SingleThread);
  }

  Value* emit_by_shape() {
    const Shape shape = warp_.shapes.of(pointer_);
    if (shape.uniform()) return store_last_lane();
    if (const BinaryOperator* flip = butterfly()) return across(*flip);
    const std::int64_t step = shape.stride / bytes_;
    // A store with gaps would have to be masked even for a full warp.
    const bool gaps_allowed = !value_ || platform::instruction_set().has_scatter;
    const bool contiguous = shape.stride % bytes_ == 0 && step != 0 && step >= -1 &&
                            step <= (gaps_allowed && can_mask() ? kWidestContiguousStep : 1);
    if (!shape.strided() || !(contiguous || (shape.stride == 0 && !value_))) return scattered();
    if (!value_ && step != 0) fetch_ahead();
    const auto by_segments = [&] { return step == 0 ? load_one_per_segment() : in_segments(step); };
    Value* condition = warp_.guard(pointer_);
    if (step != 0 && !warp_.full() && !can_mask()) {
      Value* all = warp_.all(warp_.mask);
      return warp_.choose(
          condition ? warp_.CreateAnd(condition, all) : all,
          [&] {
            const SaveAndRestore<Value*> unmasked(warp_.mask, warp_.all_lanes());
            return by_segments();
          },
          [&] { return lane_by_lane(); });
    }
    if (!condition) return by_segments();
    return warp_.choose(condition, by_segments, [&] { return scattered(); });
  }

  /// A processor foresees no stride of more than a page, which is what a grid-stride loop has. So this guesses the
  /// address two turns ahead from the last one.
  void fetch_ahead() {
    const Loop* loop = warp_.shapes.loops.getLoopFor(instruction_.getParent());
    if (!loop || !loop->isInnermost() || loop->isLoopInvariant(pointer_) || only_in_shared_memory(pointer_)) return;
    if (const ICmpInst* test = loop->getLatchCmpInst(); test && isa<Constant>(test->getOperand(1)))
      return;  // A short one.
    Value* last = warp_.scratch(warp_.getInt64Ty());
    Builder(warp_.function.getEntryBlock().getTerminator()).CreateStore(warp_.getInt64(0), last);
    Value* start = warp_.CreateFreeze(warp_.base(pointer_, 0));
    Value* now = warp_.CreatePtrToInt(start, warp_.getInt64Ty());
    Value* ahead = warp_.CreateShl(warp_.CreateSub(now, warp_.CreateLoad(warp_.getInt64Ty(), last)), 1);
    warp_.CreateStore(now, last);
    warp_.CreateIntrinsic(warp_.getVoidTy(), Intrinsic::prefetch,
                          {warp_.CreatePtrAdd(start, ahead), warp_.getInt32(0), warp_.getInt32(3), warp_.getInt32(1)});
  }

  /// The `^` of `array[i ^ uniform]`, whose lanes reach one run of memory in another order.
  [[nodiscard]] const BinaryOperator* butterfly() const {
    const auto* address = dyn_cast<GetElementPtrInst>(pointer_);
    if (!address || address->getNumIndices() != 1 || !isa<Constant>(address->getPointerOperand()) || bytes_ != 4 ||
        instruction_.getDataLayout().getTypeAllocSize(address->getSourceElementType()) != 4 ||
        platform::instruction_set().permute_intrinsic.empty())
      return nullptr;
    const Value* index = address->getOperand(1);
    const auto* flip =
        dyn_cast<BinaryOperator>(isa<ZExtInst, SExtInst>(index) ? cast<Instruction>(index)->getOperand(0) : index);
    return flip && flip->getType()->isIntegerTy(32) && warp_.shapes.flips_lanes(*flip) ? flip : nullptr;
  }

  /// Gives lane `i` the word of lane `i ^ bits`.
  Value* flipped(Value* words, Value* bits) {
    const unsigned native = platform::instruction_set().vector_bytes / 4;
    auto* type = FixedVectorType::get(warp_.getInt32Ty(), native);
    Value* picks = warp_.CreateXor(warp_.CreateStepVector(type), warp_.CreateVectorSplat(native, bits));
    Values parts;
    for (unsigned first = 0; first < warp_.geometry.lanes; first += native)
      parts.push_back(warp_.permute(words, first, picks));
    for (unsigned bit = 1; bit < parts.size(); bit *= 2) {
      const Values before = parts;
      Value* swaps = warp_.CreateIsNotNull(warp_.CreateAnd(bits, std::uint64_t{bit} * native));
      for (unsigned i = 0; i < parts.size(); ++i) parts[i] = warp_.CreateSelect(swaps, before[i ^ bit], before[i]);
    }
    return warp_.concatenate(parts);
  }

  Value* across(const BinaryOperator& flip) {
    const auto& address = cast<GetElementPtrInst>(*pointer_);
    Type* words = warp_.wide(warp_.getInt32Ty());
    Value* first = warp_.CreateXor(warp_.base(flip.getOperand(0), 0), warp_.base(flip.getOperand(1), 0));
    Value* index = warp_.CreateIntCast(warp_.CreateAnd(first, -warp_.geometry.lanes), warp_.getInt64Ty(),
                                       !isa<ZExtInst>(address.getOperand(1)));
    Value* start = warp_.CreateGEP(type_, warp_.scalar(address.getPointerOperand()), index);
    Value* mask = warp_.full() ? warp_.mask : warp_.CreateIsNeg(flipped(warp_.CreateSExt(warp_.mask, words), first));
    if (!value_)
      return warp_.CreateBitCast(
          flipped(warp_.CreateMaskedLoad(words, start, Align(1), mask, Constant::getNullValue(words)), first),
          warp_.wide(type_));
    warp_.CreateMaskedStore(flipped(warp_.CreateBitCast(warp_.CreateFreeze(warp_.vector(value_)), words), first), start,
                            Align(1), mask);
    return nullptr;
  }

  [[nodiscard]] bool can_mask() const {
    const platform::InstructionSet& isa = platform::instruction_set();
    return bytes_ >= 4 ? isa.has_gather : isa.has_narrow_masked_access;
  }

  Value* store_last_lane() {
    Value* value = warp_.narrowest(value_);
    if (value->getType()->isVectorTy()) {
      Value* above = warp_.CreateBinaryIntrinsic(Intrinsic::ctlz, warp_.bits(warp_.mask), warp_.getTrue());
      value = warp_.CreateExtractElement(value, warp_.CreateXor(above, warp_.geometry.lanes - 1));
    }
    warp_.CreateAlignedStore(value, warp_.scalar(pointer_), Align(1), ordered_);
    return nullptr;
  }

  Value* load_one_per_segment() {
    Values segments;
    for (unsigned i = 0; i < warp_.geometry.segments(); ++i) {
      Value* place = warp_.base(pointer_, i);
      if (!warp_.full() && warp_.geometry.segments() > 1) {
        place = warp_.CreateSelect(warp_.any(warp_.segment_of(warp_.mask, i)), place,
                                   warp_.function.getArg(kContextParameter));
      }
      segments.push_back(
          warp_.CreateVectorSplat(warp_.geometry.segment, warp_.CreateAlignedLoad(type_, place, Align(1))));
    }
    return warp_.concatenate(segments);
  }

  /// Each segment is one run of memory, in which its lanes are `step` elements apart.
  Value* in_segments(std::int64_t step) {
    const auto length = static_cast<int>(warp_.geometry.segment);
    const int run = length * static_cast<int>(std::abs(step));
    SmallVector<int> to_lanes;
    SmallVector<int> to_run(run, length);  // Gaps take the first element of a second vector.
    for (int lane = 0; lane < length; ++lane) {
      to_lanes.push_back(step < 0 ? length - 1 - lane : lane * static_cast<int>(step));
      to_run[to_lanes.back()] = lane;
    }
    const auto spread = [&](Value* whole, unsigned segment) {
      Value* part = warp_.segment_of(whole, segment);
      return step == 1 ? part : warp_.CreateShuffleVector(part, Constant::getNullValue(part->getType()), to_run);
    };
    auto* run_type = FixedVectorType::get(type_, run);
    const bool unmasked = warp_.full() && run == length;
    Values segments;
    for (unsigned i = 0; i < warp_.geometry.segments(); ++i) {
      Value* start = warp_.CreateGEP(type_, warp_.base(pointer_, i), warp_.getInt64(step < 0 ? 1 - length : 0));
      if (value_ && unmasked) {
        warp_.CreateAlignedStore(spread(warp_.vector(value_), i), start, Align(1));
      } else if (value_) {
        warp_.CreateMaskedStore(spread(warp_.vector(value_), i), start, Align(1), spread(warp_.mask, i));
      } else {
        Value* loaded = unmasked ? static_cast<Value*>(warp_.CreateAlignedLoad(run_type, start, Align(1)))
                                 : warp_.CreateMaskedLoad(run_type, start, Align(1), spread(warp_.mask, i),
                                                          Constant::getNullValue(run_type));
        segments.push_back(step == 1 ? loaded : warp_.CreateShuffleVector(loaded, to_lanes));
      }
    }
    return value_ ? nullptr : warp_.concatenate(segments);
  }

  Value* scattered() {
    const platform::InstructionSet& isa = platform::instruction_set();
    if (bytes_ < 4 || !(value_ ? isa.has_scatter : isa.has_gather)) return lane_by_lane();
    Value* pointers = warp_.vector(pointer_);
    Type* type = warp_.wide(type_);
    if (!value_) return warp_.CreateMaskedGather(type, pointers, Align(1), warp_.mask, Constant::getNullValue(type));
    warp_.CreateMaskedScatter(warp_.vector(value_), pointers, Align(1), warp_.mask);
    return nullptr;
  }

  Value* lane_by_lane() {
    if (!value_) {
      const auto load = [&](const Values& lane) { return Values{warp_.CreateAlignedLoad(type_, lane[0], Align(1))}; };
      return warp_.for_each_lane({warp_.vector(pointer_)}, {type_}, load).front();
    }
    warp_.for_each_lane({warp_.vector(pointer_), warp_.narrowest(value_)}, {}, [&](const Values& lane) {
      warp_.CreateAlignedStore(lane[1], lane[0], Align(1));
      return Values{};
    });
    return nullptr;
  }

  WarpBuilder& warp_;
  const Instruction& instruction_;
  const Value* pointer_;
  const Value* value_;
  Type* type_;
  std::int64_t bytes_;
  bool ordered_;
};

/// `operands` are one lane's.
Values apply_plainly(WarpBuilder& warp, const Instruction& atomic, Value* place, const Values& operands) {
  Value* old = warp.CreateAlignedLoad(operands[1]->getType(), place, Align(1));
  if (const auto* change = dyn_cast<AtomicRMWInst>(&atomic)) {
    warp.CreateAlignedStore(buildAtomicRMWValue(change->getOperation(), warp, old, operands[1]), place, Align(1));
    return {old};
  }
  Value* same = warp.CreateICmpEQ(old, operands[1]);
  warp.CreateAlignedStore(warp.CreateSelect(same, operands[2], old), place, Align(1));
  return {old, same};
}

Values apply_atomically(WarpBuilder& warp, const Instruction& atomic, const Values& operands) {
  Instruction* copy = atomic.clone();
  for (const auto [index, operand] : enumerate(operands)) copy->setOperand(index, operand);
  warp.Insert(copy);
  if (isa<AtomicRMWInst>(copy)) return {copy};
  return {warp.CreateExtractValue(copy, 0), warp.CreateExtractValue(copy, 1)};
}

/// Integer operations whose results are not used are combined in the registers first.
bool combine_then_apply(WarpBuilder& warp, const AtomicRMWInst& change, bool plainly) {
  Intrinsic::ID reduction = Intrinsic::not_intrinsic;
  Type* type = change.getType();
  if (!change.use_empty() || !type->isIntegerTy()) return false;
  const unsigned bits = type->getIntegerBitWidth();
  APInt neutral(bits, 0);
  // clang-format off
  switch (change.getOperation()) {
    case AtomicRMWInst::Add:
    case AtomicRMWInst::Sub:  reduction = Intrinsic::vector_reduce_add; break;
    case AtomicRMWInst::Or:   reduction = Intrinsic::vector_reduce_or; break;
    case AtomicRMWInst::Xor:  reduction = Intrinsic::vector_reduce_xor; break;
    case AtomicRMWInst::UMax: reduction = Intrinsic::vector_reduce_umax; break;
    case AtomicRMWInst::And:  reduction = Intrinsic::vector_reduce_and; neutral.setAllBits(); break;
    case AtomicRMWInst::UMin: reduction = Intrinsic::vector_reduce_umin; neutral.setAllBits(); break;
    case AtomicRMWInst::Max:  reduction = Intrinsic::vector_reduce_smax; neutral = APInt::getSignedMinValue(bits); break;
    case AtomicRMWInst::Min:  reduction = Intrinsic::vector_reduce_smin; neutral = APInt::getSignedMaxValue(bits); break;
    default: return false;
  }
  // clang-format on
  Value* offered = warp.CreateSelect(warp.mask, warp.vector(change.getValOperand()), warp.splat(warp.getInt(neutral)));
  const Values operands{warp.scalar(change.getPointerOperand()), warp.CreateUnaryIntrinsic(reduction, offered)};
  if (plainly) {
    apply_plainly(warp, change, operands[0], operands);
  } else {
    apply_atomically(warp, change, operands);
  }
  return true;
}

/// All lanes update a private copy in turn, which one compare-and-swap then publishes.
Values apply_in_one_swap(WarpBuilder& warp, const Instruction& atomic, const Values& operands,
                         ArrayRef<Type*> results) {
  Type* word = warp.getIntNTy(atomic.getDataLayout().getTypeSizeInBits(operands[1]->getType()->getScalarType()));
  Value* copy = warp.scratch(word);
  BasicBlock* attempt = warp.new_block("attempt");
  warp.CreateBr(attempt);
  warp.SetInsertPoint(attempt);
  LoadInst* seen = warp.CreateLoad(word, operands[0]);
  seen->setAtomic(AtomicOrdering::Monotonic);
  warp.CreateStore(seen, copy);
  Values old = warp.for_each_lane(operands, results,
                                  [&](const Values& lane) { return apply_plainly(warp, atomic, copy, lane); });
  Value* swap = warp.CreateAtomicCmpXchg(operands[0], seen, warp.CreateLoad(word, copy), MaybeAlign(),
                                         AtomicOrdering::SequentiallyConsistent, AtomicOrdering::Monotonic);
  BasicBlock* done = warp.new_block("swapped");
  warp.CreateCondBr(warp.CreateExtractValue(swap, 1), done, attempt);
  warp.SetInsertPoint(done);
  return old;
}

}  // namespace

Value* widen_load(WarpBuilder& warp, const LoadInst& load) { return Access(warp, load, nullptr).emit(); }

void widen_store(WarpBuilder& warp, const StoreInst& store) { Access(warp, store, store.getValueOperand()).emit(); }

Values widen_atomic(WarpBuilder& warp, const Instruction& atomic) {
  const Value* pointer = atomic.getOperand(0);
  const bool one_place = warp.shapes.of(pointer).uniform();
  // One system thread owns a block, so its shared memory needs no locked instruction.
  const bool plainly = only_in_shared_memory(pointer);
  const auto* change = dyn_cast<AtomicRMWInst>(&atomic);
  if (one_place && change && combine_then_apply(warp, *change, plainly)) return {};

  Values operands;
  for (const Value* operand : atomic.operands()) operands.push_back(warp.narrowest(operand));
  SmallVector<Type*, 2> results;
  if (!atomic.use_empty()) results.push_back(atomic.getOperand(1)->getType());
  if (!atomic.use_empty() && !change) results.push_back(warp.getInt1Ty());
  if (one_place && !plainly) return apply_in_one_swap(warp, atomic, operands, results);
  return warp.for_each_lane(operands, results, [&](const Values& lane) {
    return plainly ? apply_plainly(warp, atomic, lane[0], lane) : apply_atomically(warp, atomic, lane);
  });
}

}  // namespace anywarp::cpu
