#include "cpu/frontend/precompiled_header.h"

#include <algorithm>
#include <set>
#include <system_error>

#include "base/hash.h"
#include "base/installation.h"
#include "base/platform/host_compiler.h"
#include "base/settings.h"
#include "cpu/frontend/clang_job.h"

namespace anywarp::cpu {
namespace {

bool is_shadowed(const Dependencies& headers, const std::vector<std::string>& user_folders) {
  std::set<std::string> names;
  std::error_code ignored;
  for (const std::string& folder : user_folders) {
    for (const auto& entry : std::filesystem::directory_iterator(folder, ignored))
      names.insert(entry.path().filename());
  }
  return std::ranges::any_of(headers.states(),
                             [&](const auto& header) { return names.contains(Path(header.first).filename()); });
}

}  // namespace

PrecompiledHeader precompile_header(const std::vector<std::string>& flags, const std::vector<std::string>& includes,
                                    const std::vector<std::string>& user_folders) {
  PrecompiledHeader header;
  for (const std::string& name : includes) header.source += "#include " + name + "\n";
  const std::string key =
      digest_all({installation::identity(), digest_all(platform::host_driver_flags()), digest_all(flags), header.source,
                  setting("CPATH").value_or(""), setting("CPLUS_INCLUDE_PATH").value_or("")});
  if (auto entry = Cache::shared().find(key)) {
    header.owner = entry->file;
    header.bytes = entry->payload;
    header.dependencies = std::move(entry->dependencies);
  } else {
    log_step("precompiling headers");
    std::vector<std::string> words = flags;
    words.emplace_back(kPrefixPath);
    ClangJob job(words);
    job.provide(kPrefixPath, header.source);
    const auto made = std::make_shared<std::string>(job.precompile());
    if (made->empty()) return {};  // The errors will show again, with the user's lines.
    header.owner = made;
    header.bytes = *made;
    header.dependencies = job.dependencies();
    Cache::shared().store(key, header.bytes, {}, header.dependencies);
  }
  return is_shadowed(header.dependencies, user_folders) ? PrecompiledHeader() : header;
}

}  // namespace anywarp::cpu
