#pragma once

#include <string>
#include <string_view>

namespace anywarp::cpu {

/// What to do about one of clang's errors, where nvcc would have accepted the code or the CPU device lacks a feature.
/// Empty for all others.
std::string advice_for(unsigned diagnostic, std::string_view headline);

}  // namespace anywarp::cpu
