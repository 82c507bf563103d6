#include "cuda/device_runtime.h"

#include <array>
#include <memory>

#include "base/fail.h"
#include "cuda/driver.h"
#include "cuda/toolkits.h"

namespace anywarp::cuda {
namespace {

// The driver's kinds of input, and its options.
constexpr int kCubin = 0, kPtx = 1, kLibrary = 4, kErrorLog = 5, kErrorLogBytes = 6;

Path find_library() {
  for (const Path& toolkit : toolkit_folders()) {
    for (const char* folder : {"lib64", "lib", "lib/x86_64-linux-gnu"}) {
      if (Path path = toolkit / folder / "libcudadevrt.a"; is_file(path)) return path;
    }
  }
  fail(ErrorKind::unavailable, "-rdc needs libcudadevrt.a, which was not found; {}", toolkit_remedy(driver().version));
}

}  // namespace

std::string link_device_runtime(const std::string& image) {
  const Path library = find_library();
  std::array<char, 4096> log{};
  std::array options{kErrorLog, kErrorLogBytes};
  std::array values{static_cast<void*>(log.data()), reinterpret_cast<void*>(log.size() - 1)};
  LinkHandle link = nullptr;
  check(driver().create_link(options.size(), options.data(), values.data(), &link), "linking a module");
  const std::unique_ptr<OpaqueLink, decltype(Driver::destroy_link)> owner(link, driver().destroy_link);
  const int kind = image.starts_with("\177ELF") ? kCubin : kPtx;
  void* linked = nullptr;
  std::size_t bytes = 0;
  if (driver().link_data(link, kind, image.data(), image.size(), "module", 0, nullptr, nullptr) != kSuccess ||
      driver().link_file(link, kLibrary, library.c_str(), 0, nullptr, nullptr) != kSuccess ||
      driver().finish_link(link, &linked, &bytes) != kSuccess) {
    fail(ErrorKind::compile, "the module did not link with {}: {}", library.string(), log.data());
  }
  return {static_cast<const char*>(linked), bytes};
}

}  // namespace anywarp::cuda
