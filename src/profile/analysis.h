/// What counts say of a launch on a model GPU.
#pragma once

#include <string>
#include <vector>

#include "profile/gpu_models.h"

namespace anywarp {

/// The roofline: a time that no kernel with these operations and this traffic can beat.
struct Bound {
  double seconds, operations, intensity;  ///< The last is in operations a byte.
  bool by_memory;
};

Bound bound_of(const Counts& counts, const GpuModel& gpu);

/// The sum of what the counts ask of each of a GPU's units. It ranks versions and lines, and is no time.
double cost_of(const Counts& counts, const GpuModel& gpu);

struct Advice {
  std::string cause;  ///< "uncoalesced", "bank-conflicts", ...
  SourcePlace place;  ///< Without a line if it is about the launch.
  std::string text;
  double share;  ///< Of the launch's cost.
};

/// The largest waste first. Small ones are left out.
std::vector<Advice> advise(const LaunchRecord& launch, const GpuModel& gpu);

/// The launches of one kernel in one shape.
struct LaunchGroup {
  const LaunchRecord* first;
  std::size_t count;
  double seconds;  ///< Their median.
  double cost;     ///< Of the first; zero without counts.
};

/// In the order of their first launches.
std::vector<LaunchGroup> group_launches(const Profile& profile);

Occupancy occupancy_in(const Profile& profile, const LaunchRecord& launch);

}  // namespace anywarp
