#pragma once

#include <string_view>

namespace anywarp::cpu {

/// The function of the runtime that generated code calls by this name, or null.
void* find_service(std::string_view name);

}  // namespace anywarp::cpu
