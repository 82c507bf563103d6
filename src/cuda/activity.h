/// Times on a GPU, from CUPTI's activity records, which need no special rights.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "profile/profile.h"

namespace anywarp::cuda {

/// Throws `unavailable` if there is no CUPTI.
std::unique_ptr<Profiler> start_profiler(const DeviceInfo& gpu);

/// The variables with which the driver has a program write its profile to the file in `kProfileVariable`.
std::map<std::string, std::string> profiling_environment();

/// Makes `profile` one of this GPU.
void describe_gpu(Profile& profile, const DeviceInfo& gpu);

}  // namespace anywarp::cuda
