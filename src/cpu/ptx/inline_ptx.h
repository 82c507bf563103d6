#pragma once

#include <llvm/IR/Instructions.h>

namespace anywarp::cpu {

/// Replaces an `asm` statement by code that does the same. Throws `compile`, with the user's line, for an instruction
/// or modifier that is not supported.
void translate_inline_ptx(llvm::CallInst& site);

}  // namespace anywarp::cpu
