#pragma once

#include <map>
#include <string>
#include <vector>

#include "profile/profile.h"
#include "program/options.h"

namespace anywarp::cuda {

struct ResourceReport {
  std::map<std::string, CompiledResources> kernels;  ///< By symbol.
  std::string problem;                               ///< A sentence, if some are missing.
};

/// Asks ptxas, through nvcc and the cache, what the kernels of these files take on this architecture: 80 for compute
/// capability 8.0. It needs no GPU.
ResourceReport find_resources(const std::vector<Input>& sources, CompileFlags flags, int architecture);

/// The same for a module.
ResourceReport find_resources(const std::string& source, const CompileOptions& options, int architecture);

}  // namespace anywarp::cuda
