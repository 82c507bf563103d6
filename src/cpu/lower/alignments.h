#pragma once

#include <llvm/IR/Function.h>

namespace anywarp::cpu {

/// Gives accesses the alignment that a GPU needs of them, before any optimisation. For `*(float4*)&tile[i]` clang
/// assumes the array's, and nvcc that of the type.
void restore_alignments(llvm::Function& function);

}  // namespace anywarp::cpu
