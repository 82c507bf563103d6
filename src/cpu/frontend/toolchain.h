#pragma once

#include <memory>

#include "program/toolchain.h"

namespace anywarp::cpu {

/// Builds whole programs with clang and lld, inside this process, against our CUDA runtime.
std::unique_ptr<Toolchain> make_toolchain();

}  // namespace anywarp::cpu
