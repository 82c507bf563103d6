#include "base/cache.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <mutex>
#include <system_error>
#include <vector>

#include "base/fail.h"
#include "base/hash.h"
#include "base/settings.h"

namespace anywarp {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kExtension = ".awc";

struct Trailer {
  std::array<std::uint64_t, 3> sizes;
  std::array<char, 32> checksum;
};

std::string checksum(const std::string& key, std::string_view payload, std::string_view notes, std::string_view files) {
  return digest(key + digest(payload) + digest(notes) + digest(files));
}

/// Removes the least recently used entries until at most `allowed` bytes remain, and returns how many do.
std::uint64_t evict(const Path& folder, std::uint64_t allowed) {
  struct File {
    fs::file_time_type used;
    std::uint64_t size;
    Path path;
  };
  std::vector<File> files;
  std::uint64_t total = 0;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.path().extension() != kExtension) continue;  // The folder may hold the user's own files.
    const std::uint64_t size = entry.file_size(error);
    if (error) continue;
    files.push_back({entry.last_write_time(error), size, entry.path()});
    total += size;
  }
  std::ranges::sort(files, {}, &File::used);
  for (const File& file : files) {
    if (total <= allowed) break;
    if (fs::remove(file.path, error)) total -= file.size;
  }
  return total;
}

}  // namespace

Cache::Cache(Path folder, std::uint64_t limit_bytes) : folder_(std::move(folder)), limit_bytes_(limit_bytes) {}

Cache& Cache::shared() {
  // Never destroyed: a program may launch a kernel from a static destructor.
  static Cache& cache = *new Cache(fs::absolute(setting("ANYWARP_CACHE").value_or(platform::user_cache_folder())),
                                   number_setting("ANYWARP_CACHE_MB", 1U << 30).value_or(1024) << 20);
  return cache;
}

std::optional<Cache::Entry> Cache::find(const std::string& key, const Path& root) const {
  Entry entry;
  entry.path = folder_ / (key + std::string(kExtension));
  if (!is_file(entry.path)) return std::nullopt;
  try {
    entry.file = std::make_shared<platform::MappedFile>(entry.path);
  } catch (const Error&) {
    return std::nullopt;
  }
  std::string_view rest = entry.file->bytes();
  Trailer trailer{};
  if (rest.size() < sizeof trailer) return std::nullopt;
  std::memcpy(&trailer, &rest[rest.size() - sizeof trailer], sizeof trailer);
  rest.remove_suffix(sizeof trailer);
  std::array<std::string_view, 3> parts;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    parts[i] = rest.substr(0, trailer.sizes[i]);
    rest.remove_prefix(parts[i].size());
  }
  if (!std::ranges::equal(checksum(key, parts[0], parts[1], parts[2]), trailer.checksum)) return std::nullopt;
  entry.payload = parts[0];
  entry.notes = parts[1];
  entry.dependencies = Dependencies::parse(parts[2], root);
  if (!entry.dependencies.unchanged()) return std::nullopt;
  std::error_code ignored;  // A read-only cache still serves.
  fs::last_write_time(entry.path, fs::file_time_type::clock::now(), ignored);
  return entry;
}

std::optional<Path> Cache::store(const std::string& key, std::string_view payload, std::string_view notes,
                                 const Dependencies& dependencies, const Path& root) {
  const std::string files = dependencies.serialize(root);
  Trailer trailer{{payload.size(), notes.size(), files.size()}, {}};
  checksum(key, payload, notes, files).copy(trailer.checksum.data(), trailer.checksum.size());
  Path path = folder_ / (key + std::string(kExtension));
  try {
    fs::create_directories(folder_);
    // Writers take turns, so they share one name for the unfinished file, and a killed one leaves no litter.
    const platform::FileLock lock(folder_ / "anywarp.lock");
    const Path unfinished = folder_ / "anywarp.unfinished";
    fs::remove(unfinished);
    make_room(payload.size() + notes.size() + files.size() + sizeof trailer);
    write_file(unfinished, {payload, notes, files, {reinterpret_cast<const char*>(&trailer), sizeof trailer}});
    fs::permissions(unfinished, fs::perms::owner_exec, fs::perm_options::add);
    fs::rename(unfinished, path);
    return path;
  } catch (const std::runtime_error& error) {
    static std::once_flag once;
    std::call_once(once, [&] { tell("compiling without a cache; set ANYWARP_CACHE to a folder: {}", error.what()); });
    return std::nullopt;
  }
}

/// A running total spares most writers a scan of the folder. It is raised before the write, so it is never too low.
void Cache::make_room(std::uint64_t bytes) {
  const Path total_file = folder_ / "anywarp.total";
  std::uint64_t total = limit_bytes_;
  if (is_file(total_file)) {
    const std::string text = read_file(total_file);
    if (text.ends_with('\n')) std::from_chars(text.data(), text.data() + text.size(), total);
  }
  if (total >= limit_bytes_ || bytes > limit_bytes_ - total) {
    const std::uint64_t target = limit_bytes_ / 4 * 3;
    total = evict(folder_, target - std::min(target, bytes));
  }
  platform::overwrite_in_place(total_file, fmt::format("{:020}\n", total + bytes));
}

}  // namespace anywarp
