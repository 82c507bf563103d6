#include "device/kernel_names.h"

#include "base/fail.h"
#include "base/text.h"

namespace anywarp {

std::string find_kernel_symbol(std::string_view name, const std::vector<std::string>& symbols,
                               const std::map<std::string, std::string>& instantiated) {
  if (const auto found = instantiated.find(std::string(name)); found != instantiated.end()) return found->second;
  std::vector<std::string> names;
  std::vector<std::string> matches;
  for (const std::string& symbol : symbols) {
    names.push_back(source_name(symbol));
    if (names.back() == name || symbol == name) matches.push_back(symbol);
  }
  if (matches.size() == 1) return matches.front();
  if (matches.size() > 1) {
    fail(ErrorKind::invalid_argument, "kernel `{}` is overloaded; ask for one of {}", name, join(matches, ", "));
  }
  if (name.find('<') != std::string_view::npos) {
    fail(ErrorKind::invalid_argument, "the module has no kernel `{}`; list it in CompileOptions::names", name);
  }
  fail(ErrorKind::invalid_argument, "the module has no kernel `{}`{}", name, suggestion(name, names));
}

}  // namespace anywarp
