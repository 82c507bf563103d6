#pragma once

#include <llvm/IR/Function.h>

#include "cpu/lower/module_layout.h"

namespace anywarp::cpu {

/// Gives accesses the alignment that a GPU needs of them, before any optimisation. For `*(float4*)&tile[i]` clang
/// assumes the array's, and nvcc that of the type.
void restore_alignments(llvm::Function& function);

/// Lets optimised accesses know where shared arrays start. NVIDIA's assembler knows, and joins neighbours by it.
void align_shared_arrays(llvm::Module& module, const SharedLayout& layout);

}  // namespace anywarp::cpu
