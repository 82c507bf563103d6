#pragma once

#include <string>
#include <vector>

#include "base/files.h"

namespace anywarp::cuda {

/// Folders that may hold a CUDA toolkit, or part of one from NVIDIA's wheels, best first.
std::vector<Path> toolkit_folders();

/// One of NVIDIA's programs, such as ncu. Throws `unavailable`.
Path find_tool(const std::string& name);

/// The command that installs a compiler which suits the driver.
std::string toolkit_remedy(int driver_version);

}  // namespace anywarp::cuda
