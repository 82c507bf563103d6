#pragma once

#include <functional>

#include "device/backend.h"

namespace anywarp::cli {

/// Runs each kind of kernel that the library has on `device`, and reports how it compares with the host's result.
void self_test(Device& device, const std::function<void(const Checkup&)>& report);

}  // namespace anywarp::cli
