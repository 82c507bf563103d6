#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace anywarp {

/// The symbol of the kernel that the source calls `name`. `instantiated` maps `CompileOptions::names` to symbols.
/// Throws `invalid_argument` if no kernel or several have that name.
std::string find_kernel_symbol(std::string_view name, const std::vector<std::string>& symbols,
                               const std::map<std::string, std::string>& instantiated);

}  // namespace anywarp
