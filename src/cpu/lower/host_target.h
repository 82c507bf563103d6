/// LLVM's view of this processor: optimising for it, and making machine code.
#pragma once

#include <llvm/IR/Module.h>

#include <string>
#include <string_view>

namespace anywarp::cpu {

/// Registers the targets. Any thread may call this at any time.
void start_llvm();

/// Gives `module` this processor's triple and data layout.
void adopt_host_target(llvm::Module& module);

/// `pipeline` is in the syntax of `opt -passes=`.
/// `unroll-marked` unrolls the loops that have a pragma, and `unroll-short` also those with a few known turns.
void run_passes(llvm::Module& module, std::string_view pipeline);

/// Marks the end of a step: throws `internal` if the module is malformed, and prints it if `ANYWARP_DUMP` names the
/// step.
void finish_step(const llvm::Module& module, std::string_view step);

std::string emit_object(llvm::Module& module);

}  // namespace anywarp::cpu
