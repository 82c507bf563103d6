#pragma once

#include <llvm/IR/Function.h>

#include <cstdint>
#include <vector>

namespace anywarp::cpu {

/// Makes each access go through an untagged pointer. The tag is taken off where a pointer enters the function, not at
/// each access, and pointers that are stored or compared keep it. Accesses stop claiming alignment, since a
/// misaligned one would otherwise fault or not by the instruction chosen.
///
/// Returns the offsets in `arguments`, which may be null, of the pointers that accesses go through.
std::vector<std::uint32_t> strip_pointer_tags(llvm::Function& function, const llvm::Value* arguments);

}  // namespace anywarp::cpu
