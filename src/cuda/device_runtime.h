#pragma once

#include <string>

namespace anywarp::cuda {

/// Links relocatable code, a cubin or PTX, with the toolkit's library for launches from kernels. A context is current.
std::string link_device_runtime(const std::string& image);

}  // namespace anywarp::cuda
