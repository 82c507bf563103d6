#pragma once

#include <string>
#include <string_view>

#include "anywarp/device.h"

namespace anywarp {

/// A digest of a module's source, its options and this copy of anywarp.
std::string compile_key(std::string_view source, const CompileOptions& options);

}  // namespace anywarp
