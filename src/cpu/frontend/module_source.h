#pragma once

#include <map>
#include <string>
#include <string_view>

#include "anywarp/device.h"

namespace anywarp::cpu {

struct CompiledSource {
  std::string bitcode;
  std::map<std::string, std::string> instantiated;  ///< Symbols by `CompileOptions::names`.
  std::map<std::string, std::string> sources;       ///< The texts that were given, by the names that messages use.
};

/// Compiles device code alone, with none of the system's headers, through the disk cache. Throws `compile`.
CompiledSource compile_module_source(std::string_view source, const CompileOptions& options);

}  // namespace anywarp::cpu
