#pragma once

#include <llvm/IR/Module.h>

#include <vector>

#include "cpu/profile/sites.h"

namespace anywarp::cpu::profile {

/// Makes an optimised kernel, which still has its lines, tell the profiler what each warp does. Accesses are joined or
/// split as a GPU's compiler would, by their alignment. The lines are then dropped.
std::vector<Site> instrument(llvm::Module& module);

}  // namespace anywarp::cpu::profile
