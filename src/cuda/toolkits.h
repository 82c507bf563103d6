#pragma once

#include <string>
#include <vector>

#include "base/files.h"

namespace anywarp::cuda {

/// Folders that may hold a CUDA toolkit, or part of one from NVIDIA's wheels, best first.
std::vector<Path> toolkit_folders();

/// The command that installs a compiler which suits the driver.
std::string toolkit_remedy(int driver_version);

}  // namespace anywarp::cuda
