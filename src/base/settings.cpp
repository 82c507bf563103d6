#include "base/settings.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>

#include "base/fail.h"
#include "base/text.h"

namespace anywarp {

std::optional<std::string> setting(const char* name) {
  const char* value = std::getenv(name);
  if (!value || *value == '\0') return std::nullopt;
  return value;
}

std::optional<std::uint64_t> number_setting(const char* name, std::uint64_t most) {
  const auto text = setting(name);
  if (!text) return std::nullopt;
  std::uint64_t value = 0;
  const char* end = text->data() + text->size();
  if (std::from_chars(text->data(), end, value).ptr != end || value < 1 || value > most) {
    fail(ErrorKind::invalid_argument, "{} must be a whole number from 1 to {}, not `{}`", name, most, *text);
  }
  return value;
}

std::string choice_setting(const char* name, const std::vector<std::string>& choices) {
  std::string value = setting(name).value_or(choices.front());
  if (std::ranges::find(choices, value) == choices.end()) {
    fail(ErrorKind::invalid_argument, "{} must be one of {}, not `{}`", name, join(choices, ", "), value);
  }
  return value;
}

void log_step(std::string_view message) {
  if (setting("ANYWARP_VERBOSE").value_or("0") != "0") tell("{}", message);
}

}  // namespace anywarp
