/// The CPU device in CUDA's terms.
#pragma once

#include <driver_types.h>

#include <optional>

namespace anywarp::cpu {

/// What a CPU does not have is 0: a memory bus, a PCI address, textures.
cudaDeviceProp device_properties();
std::optional<int> device_attribute(int number);

}  // namespace anywarp::cpu
