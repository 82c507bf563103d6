/// What computes each function of the maths library. Both engines and all vector widths give the same bits.
#pragma once

#include <llvm/IR/Module.h>

#include <string>

#include "cpu/lower/primitives.h"

namespace anywarp::cpu {

/// Turns calls of the C library's names, and LLVM's intrinsics for them, into IEEE operations where there is one and
/// into `__aw_maths.NAME` elsewhere, which LLVM cannot fold to a differently rounded constant.
void claim_maths_calls(llvm::Module& module);

/// Replaces `pow(x, 2)` by a product.
void simplify_maths_calls(llvm::Function& function);

/// Calls `scalar`, a `__aw_maths` function, on vectors. Null if it has no vector form.
llvm::Value* call_vector_maths(Builder& builder, const llvm::Function& scalar, llvm::ArrayRef<llvm::Value*> arguments);

/// The address of a `__aw_maths` symbol, or null for any other.
void* find_maths_symbol(llvm::StringRef symbol);

}  // namespace anywarp::cpu
