#pragma once

#include <memory>

#include "anywarp/device.h"

namespace anywarp::cuda {

/// The GPU with this number. It uses the primary context, as CUDA's runtime does, and makes it on first need.
std::unique_ptr<Device> open_gpu(int ordinal);

}  // namespace anywarp::cuda
