#include "base/platform/host_compiler.h"

#include <charconv>
#include <system_error>

#include "base/files.h"
#include "base/platform/processor.h"

namespace anywarp::platform {

std::vector<std::string> host_driver_flags() {
  // Left to itself, clang takes the newest GCC even where only its C compiler is installed.
  Path best;
  int best_major = 0;
  std::error_code ignored;
  for (const auto& target : std::filesystem::directory_iterator("/usr/lib/gcc", ignored)) {
    const std::string name = target.path().filename();
    if (!name.starts_with("x86_64-") || name.find("linux") == std::string::npos) continue;
    for (const auto& release : std::filesystem::directory_iterator(target, ignored)) {
      const std::string version = release.path().filename();
      int major = 0;
      std::from_chars(version.data(), version.data() + version.size(), major);
      if (major <= best_major || !is_file(release.path() / "crtbegin.o")) continue;
      if (!is_file(Path("/usr/include/c++") / version / "vector")) continue;
      best = release;
      best_major = major;
    }
  }
  std::vector<std::string> flags{"--target=" + instruction_set().triple};
  if (!best.empty()) flags.push_back("--gcc-install-dir=" + best.string());
  return flags;
}

}  // namespace anywarp::platform
