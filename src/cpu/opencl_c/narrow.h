/// Steps that leave a thread's code with only what OpenCL C 1.2 can say. Those that cannot throw a `Refusal`.
#pragma once

#include <llvm/IR/Function.h>

#include <string>
#include <vector>

namespace anywarp::cpu::opencl_c {

constexpr llvm::StringLiteral kFail = "__aw_fail";

/// Makes each variable that is only read a table, which OpenCL keeps in constant memory.
void freeze_variables(llvm::Module& module);

/// Replaces each failed assertion and trap by a call of `kFail` with its place among the messages that are returned.
std::vector<std::string> number_failures(llvm::Function& thread);

/// Turns copies and fills into loads and stores, and the atomics that OpenCL lacks into loops that compare and swap.
void expand_memory_operations(llvm::Function& thread);

/// Whether a barrier lies between a branch that threads may take differently and the place where they meet again. If
/// `strict`, also whether that place can be reached without a barrier that comes before the branch.
bool has_divergent_barrier(llvm::Function& thread, bool strict);

}  // namespace anywarp::cpu::opencl_c
