#pragma once

#include <memory>

#include "device/portable.h"

namespace anywarp::cpu {

/// Compiles `source`, with `AW_OPENCL` defined. Throws `compile`.
std::unique_ptr<PortableModule> compile_portable(std::string_view source, CompileOptions options);

}  // namespace anywarp::cpu
