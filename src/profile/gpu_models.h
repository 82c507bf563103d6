#pragma once

#include <string>
#include <string_view>

#include "profile/profile.h"

namespace anywarp {

/// A GPU by the figures that NVIDIA publishes for it.
struct GpuModel {
  std::string_view name;
  int architecture;  ///< 80 for compute capability 8.0.
  unsigned multiprocessors;
  double hertz, bytes_per_second, float32_per_second, float64_per_second;
  Capacity capacity;
};

/// In any case of letters. Throws `invalid_argument`, with the names that there are.
const GpuModel& find_gpu_model(std::string_view name);

/// The name of the model that a device is, or else of the default one.
std::string nearest_gpu_model(const std::string& device);

struct Occupancy {
  double share;            ///< Of the warps that a multiprocessor can hold.
  unsigned blocks;         ///< That it holds at once.
  std::string_view limit;  ///< "registers".
};

/// Registers count only if they are known.
Occupancy occupancy_of(const LaunchRecord& launch, const Capacity& capacity);

}  // namespace anywarp
