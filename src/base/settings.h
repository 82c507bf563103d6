/// Settings from the environment. docs/settings.md lists them all.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace anywarp {

/// An empty variable counts as unset.
std::optional<std::string> setting(const char* name);

/// A whole number from 1 to `most`; anything else is an error that names the variable.
std::optional<std::uint64_t> number_setting(const char* name, std::uint64_t most);

/// One of `choices`, the first if unset; anything else is an error that lists them.
std::string choice_setting(const char* name, const std::vector<std::string>& choices);

/// Says what is being compiled, and why, if `ANYWARP_VERBOSE` is set.
void log_step(std::string_view message);

}  // namespace anywarp
