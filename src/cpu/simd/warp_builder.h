#pragma once

#include "cpu/lower/module_layout.h"
#include "cpu/lower/primitives.h"
#include "cpu/simd/shapes.h"

namespace anywarp::cpu {

/// The parameters of the function that runs one warp. The last three serve `split_at_barriers`.
enum WarpParameter : std::uint8_t {
  kArgumentsParameter,
  kContextParameter,
  kSharedParameter,
  kDynamicSharedParameter,
  kBlockXParameter,
  kWarpParameter,
  kFrameParameter,
  kVotesParameter,
  kStateParameter,
};

/// Marks the stack variables that hold threads' local arrays, as opposed to the vectoriser's own scratch space.
constexpr llvm::StringLiteral kLocalArrayMark = "anywarp.local";

/// A thread's value across a warp. Which parts are present follows from its `Shape`.
struct Lanes {
  llvm::SmallVector<llvm::Value*, 2> bases;  ///< One if uniform, and one for each segment if strided.
  llvm::Value* guard = nullptr;              ///< Whether the bases tell the truth.
  llvm::Value* vector = nullptr;
};

/// Builds the function that runs one warp, and keeps the counterpart of each of the thread's values.
///
/// Values cross blocks in stack variables, which LLVM promotes afterwards, so a block can be emitted anywhere, and
/// twice. Vectors of strided values are made where they are needed, which is rarely where they are computed.
class WarpBuilder : public Builder {
 public:
  WarpBuilder(const LaneShapes& shapes, const SharedLayout& shared);

  const LaneShapes& shapes;
  const Geometry& geometry;
  llvm::Function& function;
  /// The active lanes, of which there is at least one. A constant if all are known to be.
  llvm::Value* mask;

  [[nodiscard]] bool full() const { return llvm::isa<llvm::Constant>(mask); }
  [[nodiscard]] llvm::Constant* all_lanes() { return llvm::Constant::getAllOnesValue(wide(getInt1Ty())); }
  [[nodiscard]] llvm::Type* wide(llvm::Type* type) const { return llvm::FixedVectorType::get(type, geometry.lanes); }
  llvm::BasicBlock* new_block(const llvm::Twine& name);
  llvm::AllocaInst* scratch(llvm::Type* type);

  /// A vector of truths as an integer.
  llvm::Value* bits(llvm::Value* truths);
  llvm::Value* any(llvm::Value* truths) { return CreateIsNotNull(bits(truths)); }
  llvm::Value* all(llvm::Value* truths);
  /// The active lanes in which `truths` holds. Idle lanes may hold poison, so this is no plain `and`.
  llvm::Value* active_where(llvm::Value* truths) { return CreateLogicalAnd(mask, truths); }
  llvm::Value* splat(llvm::Value* scalar) { return CreateVectorSplat(geometry.lanes, scalar); }
  /// The lanes of one segment, and the reverse.
  llvm::Value* segment_of(llvm::Value* vector, unsigned segment);
  llvm::Value* concatenate(llvm::ArrayRef<llvm::Value*> segments);
  /// Picks from the one register of `words` that starts at lane `first`. The processor must have such an instruction.
  llvm::Value* permute(llvm::Value* words, unsigned first, llvm::Value* picks);

  llvm::Value* scalar(const llvm::Value* uniform) { return base(uniform, 0); }
  llvm::Value* base(const llvm::Value* value, unsigned segment);
  /// Null if the value is not guarded.
  llvm::Value* guard(const llvm::Value* value);
  llvm::Value* vector(const llvm::Value* value);
  /// A scalar where that will do, and otherwise the vector.
  llvm::Value* narrowest(const llvm::Value* value) {
    return shapes.of(value).uniform() ? scalar(value) : vector(value);
  }

  void define(const llvm::Instruction& instruction, const Lanes& lanes);
  /// Starts the code for one of the thread's blocks, and gives its phis what was sent to them.
  void enter(const llvm::BasicBlock& block);
  /// Sends the phis of `to` their values, for the lanes that take the edge from `from`.
  void send_along_edge(const llvm::BasicBlock& from, const llvm::BasicBlock& to, llvm::Value* lanes);
  /// Say that old contents will not be read again, so that they are not kept alive around loops and barriers.
  void forget_values(const llvm::BasicBlock& block);
  void forget_sent(const llvm::BasicBlock& block);

  /// Runs `emit` for code that later code does not always pass through, and so cannot use the values of.
  void aside(llvm::function_ref<void()> emit);

  enum class Odds : std::uint8_t { mostly_true, even };
  /// Emits `when_true` and `when_false` under `condition`, and returns the result of
  /// whichever ran; either both return null or neither.
  llvm::Value* choose(llvm::Value* condition, llvm::function_ref<llvm::Value*()> when_true,
                      llvm::function_ref<llvm::Value*()> when_false, Odds odds = Odds::mostly_true);

  /// Emits `body` for each active lane in turn. It gets that lane's elements of `operands`, of which scalars stay as
  /// they are, and returns one value for each of `results`. Those come back as vectors.
  using Values = llvm::SmallVector<llvm::Value*, 4>;
  Values for_each_lane(const Values& operands, llvm::ArrayRef<llvm::Type*> results,
                       llvm::function_ref<Values(const Values&)> body);

 private:
  using Variables = llvm::SmallVector<llvm::AllocaInst*, 2>;

  const Lanes& lookup(const llvm::Value* value);
  llvm::Value* translate_constant(const llvm::Value* value);
  llvm::Value* vector_from_bases(const llvm::Value* value, std::int64_t stride);
  /// One for each part of the value's `Lanes`, in that order.
  const Variables& variables(llvm::DenseMap<const llvm::Value*, Variables>& table,
                             const llvm::Instruction& instruction);
  Lanes load(const Variables& variables, const llvm::Instruction& instruction);
  void store(const Variables& variables, const Lanes& lanes);
  void forget(const Variables& variables);
  [[nodiscard]] bool crosses_blocks(const llvm::Instruction& instruction) const;

  const SharedLayout& shared_;
  llvm::DenseMap<const llvm::Value*, Variables> kept_, sent_;
  llvm::DenseMap<const llvm::Value*, Lanes> at_hand_;
};

}  // namespace anywarp::cpu
