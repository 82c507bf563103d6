#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/dependencies.h"
#include "base/files.h"
#include "base/platform/file_system.h"

namespace anywarp {

/// Compiled results on disk, shared between processes and bounded in size.
///
/// An entry is one file: the payload, the notes, the dependencies, and a trailer with their sizes and a checksum.
/// The payload comes first so that a cached program runs in place. Entries appear by renaming, so no reader sees half
/// of one. A damaged or stale entry reads as absent. The least recently used entries make room for new ones.
class Cache {
 public:
  struct Entry {
    Path path;
    std::shared_ptr<platform::MappedFile> file;  ///< Keeps the views valid, even if the entry is evicted.
    std::string_view payload, notes;
    Dependencies dependencies;
  };

  Cache(Path folder, std::uint64_t limit_bytes);

  /// The cache that `ANYWARP_CACHE` and `ANYWARP_CACHE_MB` describe.
  static Cache& shared();

  /// `key` is a digest. `root` is as in `Dependencies::serialize`.
  [[nodiscard]] std::optional<Entry> find(const std::string& key, const Path& root = {}) const;

  /// Returns where the entry is. A folder that cannot be written is reported once, and nothing is returned.
  std::optional<Path> store(const std::string& key, std::string_view payload, std::string_view notes = {},
                            const Dependencies& dependencies = {}, const Path& root = {});

  [[nodiscard]] const Path& folder() const { return folder_; }
  [[nodiscard]] std::uint64_t limit_bytes() const { return limit_bytes_; }

 private:
  void make_room(std::uint64_t bytes);

  Path folder_;
  std::uint64_t limit_bytes_;
};

}  // namespace anywarp
