/// The benchmark's problems: their data, their launch, and the plain loop that is both a peer and the reference.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "anywarp/device.h"

namespace anywarp::benchmark {

using Bytes = std::vector<std::byte>;

/// The kernel's arguments are the inputs, the output and `n`.
struct Workload {
  std::string name;
  LaunchShape shape;
  int n;
  std::vector<Bytes> inputs;
  std::size_t output_bytes;
  /// A plain OpenMP loop. `output` starts as zeros.
  std::function<void(const std::vector<const void*>& inputs, void* output)> loop;
  /// Outputs are compared as floats within this if it is not 0, and otherwise as integers.
  float tolerance = 0;
  /// The share of outputs that may differ: a fractal's edge depends on which operations are fused.
  double strays = 0;
};

std::vector<Workload> make_workloads();

/// A workload that is ready to run somewhere.
struct Trial {
  std::function<void()> run;  ///< Launches and waits.
  std::function<Bytes()> output;
};

/// On the first platform that the OpenCL loader finds.
Trial opencl_trial(const std::string& source, const Workload& workload);

}  // namespace anywarp::benchmark
