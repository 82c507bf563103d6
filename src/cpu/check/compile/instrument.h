#pragma once

#include <llvm/IR/Module.h>

#include <vector>

#include "cpu/check/sites.h"
#include "cpu/lower/module_layout.h"

namespace anywarp::cpu::check {

/// Makes a kernel that was prepared and isolated, but not optimised, tell the checker of each access, each meeting of
/// threads and each doubtful operation. An access goes where the checker says, so that a wrong one does no harm.
std::vector<Site> instrument(llvm::Module& module, const SharedLayout& shared);

}  // namespace anywarp::cpu::check
