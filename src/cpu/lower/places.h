/// Where in the user's source an instruction comes from.
#pragma once

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Instruction.h>

#include <string>

#include "check/finding.h"

namespace anywarp::cpu {

/// Whether `place` lies outside the C and C++ libraries and our CUDA headers. Our array kernels do.
bool is_users(const llvm::DILocation* place);

struct Origin {
  SourcePlace place;  ///< The innermost of the user's lines that leads to the instruction; without a line if none does.
  SourcePlace caller;    ///< The outermost, if that is another.
  std::string function;  ///< The library function that `place` calls, if the instruction is part of one.
};

Origin origin_of(const llvm::Instruction& instruction);

}  // namespace anywarp::cpu
