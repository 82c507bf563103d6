#include "base/platform/host_compiler.h"

#include <charconv>
#include <system_error>

#include "base/installation.h"
#include "base/platform/processor.h"
#include "base/settings.h"

namespace anywarp::platform {
namespace {

/// Left to itself, clang takes the newest GCC even where only its C compiler is installed.
Path newest_gcc(const Path& prefix) {
  Path best;
  int best_major = 0;
  std::error_code ignored;
  for (const auto& target : std::filesystem::directory_iterator(prefix / "lib/gcc", ignored)) {
    const std::string name = target.path().filename();
    if (!name.starts_with("x86_64-") || name.find("linux") == std::string::npos) continue;
    for (const Path& release : std::filesystem::directory_iterator(target, ignored)) {
      const std::string version = release.filename();
      int major = 0;
      std::from_chars(version.data(), version.data() + version.size(), major);
      if (major <= best_major || !is_file(release / "crtbegin.o")) continue;
      if (!is_file(prefix / "include/c++" / version / "vector") && !is_file(release / "include/c++/vector")) continue;
      best = release;
      best_major = major;
    }
  }
  return best;
}

}  // namespace

std::vector<std::string> host_driver_flags() {
  const std::string target = "--target=" + instruction_set().triple;
  // An environment's own library comes first, as it is the one that this copy runs with.
  for (const Path& prefix :
       {installation::environment_folder(), Path("/usr"), Path(setting("CONDA_PREFIX").value_or("/usr"))}) {
    const Path gcc = newest_gcc(prefix);
    if (gcc.empty()) continue;
    std::vector<std::string> flags{target, "--gcc-install-dir=" + gcc.string()};
    if (const Path root = prefix / gcc.parent_path().filename() / "sysroot"; is_file(root / "usr/include/stdio.h")) {
      flags.insert(flags.end(), {"--sysroot=" + root.string(), "--start-no-unused-arguments", "-Xlinker",
                                 "-rpath=" + (prefix / "lib").string(), "--end-no-unused-arguments"});
    }
    return flags;
  }
  return {target};
}

}  // namespace anywarp::platform
