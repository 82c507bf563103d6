/// Keeps what the checker must know through inlining and the promotion of variables to registers, which erase it.
#pragma once

#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

namespace anywarp::cpu::check {

/// - Marks the source's own operators, and the names of variables.
/// - Gives accesses the alignment that a GPU needs of them.
/// - Fills each local variable with a call of `kFresh` where it is declared, and holds arrays in memory by `kKeep`.
/// - Gives functions that are called through pointers twins that can be checked. Their addresses stay the base
/// object's.
void prepare(llvm::Module& module);

constexpr llvm::StringLiteral kFresh = "__aw_check.fresh", kKeep = "__aw_check.keep";

/// Metadata. The last is on the operators that may not overflow.
constexpr llvm::StringLiteral kNameMark = "aw.name", kSourceMark = "aw.source", kSignedMark = "aw.signed";

/// The name of a variable or a parameter in the source; empty for any other value.
std::string variable_name(const llvm::Value& value);

/// The name of the kernel's parameter that `load` reads a part of; empty if it reads something else.
std::string parameter_holding(const llvm::LoadInst& load);

}  // namespace anywarp::cpu::check
