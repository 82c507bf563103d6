#pragma once

#include <llvm/Analysis/DominanceFrontier.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/Analysis/RegionInfo.h>
#include <llvm/IR/Dominators.h>

#include <cstdint>

#include "cpu/lower/block_order.h"
#include "cpu/simd/geometry.h"

namespace anywarp::cpu {

/// How a value differs between the lanes that are active where it is computed.
struct Shape {
  enum class Kind : std::uint8_t {
    unknown,  ///< Only while the analysis runs.
    uniform,  ///< One scalar.
    strided,  ///< Lane i of a segment holds that segment's base plus i times `stride`. Integers and pointers only.
    varying,
  };
  Kind kind = Kind::unknown;
  std::int64_t stride = 0;
  unsigned zeros = 0;    ///< How many low bits of each base are known to be zero.
  bool guarded = false;  ///< Strided only if a test at run time says so, as an index may wrap inside a segment.

  [[nodiscard]] bool uniform() const { return kind == Kind::uniform; }
  [[nodiscard]] bool strided() const { return kind == Kind::strided; }
  [[nodiscard]] bool varying() const { return kind == Kind::varying; }
  friend bool operator==(const Shape&, const Shape&) = default;
};

/// What an instruction must test of its first operand's bases for its result to be strided.
enum class WrapTest : std::uint8_t { none, as_signed, as_unsigned, low_bits, sign, division };

/// The shape of every value of a normalised thread, and where its lanes part ways.
///
/// Control flow is seen as a tree of single-entry, single-exit regions. A region is divergent if one of its own blocks
/// branches on a value that is not uniform; all lanes that enter a region leave it together.
class LaneShapes {
 public:
  LaneShapes(llvm::Function& thread, const Geometry& geometry);

  [[nodiscard]] Shape of(const llvm::Value* value) const;
  [[nodiscard]] WrapTest wrap_test(const llvm::Instruction* instruction) const { return tests_.lookup(instruction); }
  /// Whether it is `i ^ uniform`, where the lanes' `i` count up from a multiple of their number.
  [[nodiscard]] bool flips_lanes(const llvm::Value& value) const;
  [[nodiscard]] bool divergent(const llvm::Region* region) const { return divergent_.contains(region); }
  [[nodiscard]] bool branches_apart(const llvm::BasicBlock* block) const;
  /// Whether lanes reach `block` at different times, so that its phis must be blended.
  [[nodiscard]] bool joins_lanes(const llvm::BasicBlock* block) const;
  [[nodiscard]] llvm::Region* region_of(const llvm::BasicBlock* block) const;
  /// The region just below `parent` that holds `block`; null if `block` is one of the parent's own.
  [[nodiscard]] llvm::Region* child_holding(const llvm::Region* parent, const llvm::BasicBlock* block) const;

  llvm::Function& thread;
  const Geometry& geometry;
  llvm::DominatorTree dominators;
  llvm::LoopInfo loops;
  BlockOrder order;
  llvm::PostDominatorTree post_dominators;
  llvm::DominanceFrontier frontier;
  llvm::RegionInfo regions;

 private:
  bool update(const llvm::Instruction& instruction);
  Shape infer(const llvm::Instruction& instruction);
  [[nodiscard]] Shape of_register(unsigned which) const;
  [[nodiscard]] Shape of_phi(const llvm::PHINode& phi) const;
  [[nodiscard]] Shape of_address(const llvm::GetElementPtrInst& address) const;
  Shape of_arithmetic(const llvm::Instruction& instruction);
  Shape of_extension(const llvm::Instruction& instruction);
  Shape of_bit_field(const llvm::Instruction& instruction, const llvm::APInt& constant);
  Shape of_division(const llvm::Instruction& instruction, bool remainder);
  Shape tested(const llvm::Instruction& instruction, WrapTest test, Shape shape);
  /// The number of low bits in which lanes of a segment differ, if they carry into no higher one; otherwise 64.
  [[nodiscard]] unsigned lane_bits(const Shape& shape) const;

  llvm::DenseMap<const llvm::Value*, Shape> shapes_;
  llvm::DenseMap<const llvm::Instruction*, WrapTest> tests_;
  llvm::SmallPtrSet<const llvm::Region*, 16> divergent_;
};

}  // namespace anywarp::cpu
