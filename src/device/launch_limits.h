#pragma once

#include <string>
#include <string_view>

#include "anywarp/device.h"

namespace anywarp {

/// "scale<<<(4,2,1), 256>>>", for messages.
std::string describe_launch(std::string_view kernel, const LaunchShape& shape);

/// Throws `launch_limit`, naming the limit, unless `device` can start such a launch.
void check_launch_limits(const DeviceInfo& device, const Kernel& kernel, const LaunchShape& shape);

}  // namespace anywarp
