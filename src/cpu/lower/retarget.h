#pragma once

#include <llvm/IR/Module.h>

#include <string>

namespace anywarp::cpu {

/// Turns what clang made for a GPU into code for this processor that calls our primitives: one address space, no
/// built-in variables, no inline PTX, no NVVM intrinsics. Optimises nothing. Throws `compile`, with the user's line,
/// for what is not supported.
void retarget(llvm::Module& module);

/// "file:line:column: ", the nearest place outside our headers that leads to `instruction`.
std::string source_location(const llvm::Instruction& instruction);

/// The same for the first use of a global.
std::string location_of_use(const llvm::GlobalValue& global);

}  // namespace anywarp::cpu
