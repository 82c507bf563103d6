#pragma once

#include <cstddef>
#include <string>

namespace anywarp::cpu {

/// Appends what device code's `printf` prints to `text`, and returns the number of arguments that it read.
/// They lie in `packed` one after another, each at its own alignment.
int format_device_printf(std::string& text, const char* format, const std::byte* packed);

}  // namespace anywarp::cpu
