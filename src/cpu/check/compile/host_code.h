#pragma once

#include <llvm/IR/Module.h>

namespace anywarp::cpu::check {

/// Makes a program's host code ask the checker before each access that might reach CUDA's memory, and leave the
/// `HostSite` of each of the user's calls where the runtime finds it. The module has line tables, and is not optimised.
void instrument_host_code(llvm::Module& module);

}  // namespace anywarp::cpu::check
