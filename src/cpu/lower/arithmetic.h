/// A GPU's arithmetic, fixed before any optimisation so that both engines and every processor compute alike.
#pragma once

#include <llvm/IR/Function.h>

#include <optional>

#include "cpu/lower/primitives.h"

namespace anywarp::cpu {

/// Gives a value to what LLVM would make poison of: integers wrap, casts saturate, shifts clamp, and a division by a
/// variable becomes a call that never traps.
void define_edge_cases(llvm::Function& function);

/// Fuses each product into the sums that use it, where the source allows that, and forbids any later contraction.
void fuse_multiply_adds(llvm::Function& function);

/// The operation of a call that `define_edge_cases` made of a division or remainder.
std::optional<llvm::Instruction::BinaryOps> guarded_division(const llvm::Value& value);

/// Computes such a call, on scalars or vectors.
llvm::Value* emit_division(Builder& builder, llvm::Instruction::BinaryOps operation, llvm::Value* dividend,
                           llvm::Value* divisor);

enum class Divisions : std::uint8_t { by_constants, all };
void expand_divisions(llvm::Function& function, Divisions which);

}  // namespace anywarp::cpu
