/// Where a module's kernels find their arguments and their shared memory.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/Module.h>

#include <vector>

#include "cpu/abi.h"

namespace anywarp::cpu {

ModuleSummary summarize(const llvm::Module& module);

/// Throws `compile` where a GPU's compiler would: too much shared, constant or argument memory.
void check_resource_limits(const llvm::Module& module, const ModuleSummary& summary);

std::vector<KernelSummary::Parameter> lay_out_parameters(const llvm::Function& kernel);

/// The functions that may be called through pointers. They live in the module's base object, so that each has one
/// address.
std::vector<const llvm::Function*> address_taken_functions(const llvm::Module& module);

struct SharedLayout {
  llvm::StringMap<std::size_t> offsets;  ///< By the variable's name.
  std::size_t bytes = 0;
};

/// The static shared variables that `kernel` can reach. Those of the base object's functions come first, at the same
/// offsets for every kernel; a null `kernel` gives only those. With a `gap`, each starts at a multiple of it, and at
/// least that much is left free after each.
SharedLayout lay_out_shared_memory(const llvm::Module& module, const llvm::Function* kernel, std::size_t gap = 0);

/// The bytes of a function's own stack variables.
std::size_t frame_bytes(const llvm::Function& function);

}  // namespace anywarp::cpu
