#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>

#include "cpu/check/compile/emitter.h"

namespace anywarp::cpu::check {

/// Computes a `Shadow` beside each value of a function. Moving bytes about carries it along, and any other use of an
/// undefined byte is reported. The results of calls, and aggregates, count as defined.
class Shadows {
 public:
  Shadows(llvm::Function& function, Emitter& emitter);

  llvm::Value* of(llvm::Value* value);
  void set(llvm::Value* value, llvm::Value* shadow) { shadows_[value] = shadow; }
  /// Reports here if any byte is undefined. `use` follows "used ".
  void require(llvm::Value* value, const char* use);
  llvm::Value* is_defined(llvm::Value* value);

  /// For an instruction that touches no memory, after all that dominate it.
  void propagate(llvm::Instruction& instruction);
  /// After all instructions.
  void join_paths();

 private:
  llvm::Value* moved(llvm::BinaryOperator& operation);
  llvm::Value* computed(llvm::Instruction& instruction);
  llvm::Value* with_bytes(llvm::Value* shadow, llvm::Value* bytes);
  void report_if(llvm::Value* condition, llvm::Value* shadow, const char* use);

  Emitter& ir_;
  llvm::DenseMap<llvm::Value*, llvm::Value*> shadows_;
  llvm::DenseSet<const llvm::Value*> after_shuffles_;
  std::vector<llvm::PHINode*> joins_;
};

}  // namespace anywarp::cpu::check
