/// Whole programs for a GPU are built by nvcc.
#pragma once

#include <memory>
#include <string>

#include "anywarp/device.h"
#include "program/toolchain.h"

namespace anywarp::cuda {

struct Nvcc {
  Path path;
  int version;         ///< 13000 for 13.0.
  std::string target;  ///< "sm_90"; or "compute_90", which the driver finishes, for a GPU newer than nvcc.
};

/// The first nvcc whose programs run on `gpu` under this driver. Throws `unavailable`, saying why none does.
Nvcc find_nvcc(const DeviceInfo& gpu, int driver_version);

std::unique_ptr<Toolchain> make_toolchain(Nvcc nvcc);

}  // namespace anywarp::cuda
