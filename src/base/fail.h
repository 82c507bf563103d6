#pragma once

#include <fmt/format.h>

#include <cstdio>
#include <utility>

#include "anywarp/error.h"

namespace anywarp {

template <typename... Values>
[[noreturn]] void fail(ErrorKind kind, fmt::format_string<Values...> format, Values&&... values) {
  throw Error(kind, fmt::format(format, std::forward<Values>(values)...));
}

/// Tells the user something. Standard output belongs to their program, so this goes to standard error.
template <typename... Values>
void tell(fmt::format_string<Values...> format, Values&&... values) {
  std::fputs(("anywarp: " + fmt::format(format, std::forward<Values>(values)...) + "\n").c_str(), stderr);
}

}  // namespace anywarp
