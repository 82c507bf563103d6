#include "base/platform/file_system.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "base/fail.h"
#include "base/files.h"
#include "base/settings.h"

namespace anywarp::platform {
namespace {

[[noreturn]] void refuse(std::string_view verb, const Path& path, int code) {
  fail(ErrorKind::system, "cannot {} {}: {}", verb, path.string(), std::generic_category().message(code));
}

int open_for_writing(const Path& path) {
  const int descriptor = open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (descriptor < 0) refuse("write", path, errno);
  return descriptor;
}

}  // namespace

MappedFile::MappedFile(const Path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) refuse("read", path, errno);
  struct stat status{};
  const bool regular = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
  const auto size = static_cast<std::size_t>(status.st_size);
  void* start =
      regular && size > 0 ? mmap(nullptr, size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, descriptor, 0) : nullptr;
  const int code = errno;
  close(descriptor);
  if (!regular) fail(ErrorKind::system, "cannot read {}: it is not a regular file", path.string());
  if (start == MAP_FAILED) refuse("read", path, code);
  if (start) bytes_ = {static_cast<const char*>(start), size};
}

MappedFile::~MappedFile() {
  if (!bytes_.empty()) munmap(const_cast<char*>(bytes_.data()), bytes_.size());
}

FileLock::FileLock(const Path& path) : descriptor_(open_for_writing(path)) {
  while (flock(descriptor_, LOCK_EX) != 0) {
    if (errno == EINTR) continue;
    const int code = errno;
    close(descriptor_);
    refuse("lock", path, code);
  }
}

FileLock::~FileLock() { close(descriptor_); }

void overwrite_in_place(const Path& path, std::string_view bytes) {
  const int descriptor = open_for_writing(path);
  const bool written = write(descriptor, bytes.data(), bytes.size()) == static_cast<ssize_t>(bytes.size());
  const int code = errno;
  close(descriptor);
  if (!written) refuse("write", path, code);
}

Path make_private_folder() {
  std::string pattern = Path(setting("TMPDIR").value_or("/tmp")) / "anywarp-XXXXXX";
  if (!mkdtemp(pattern.data())) refuse("make a temporary folder in", Path(pattern).parent_path(), errno);
  return pattern;
}

Path user_cache_folder() {
  if (const auto folder = setting("XDG_CACHE_HOME")) return Path(*folder) / "anywarp";
  if (const auto home = setting("HOME")) return Path(*home) / ".cache" / "anywarp";
  return ".anywarp-cache";
}

bool is_executable(const Path& path) { return is_file(path) && access(path.c_str(), X_OK) == 0; }

bool matches_pattern(const std::string& path, const std::string& pattern) {
  return fnmatch(pattern.c_str(), path.c_str(), 0) == 0;
}

}  // namespace anywarp::platform
