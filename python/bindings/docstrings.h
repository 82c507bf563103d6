#pragma once

#include <string_view>

namespace anywarp::bindings {

/// That of one of the core's array functions; empty for one that users do not see.
const char* docstring_of(std::string_view name);

}  // namespace anywarp::bindings
