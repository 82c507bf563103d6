#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.h"

namespace anywarp {

/// The files that a cached result was made from, as they were then.
class Dependencies {
 public:
  /// A file that users edit, known by its contents: an edit may keep both its size and its time.
  void add_contents(const Path& path, std::string_view contents);
  /// An installed file, known by its size and time, or a file that was looked for and is absent.
  void add_stamp(const Path& path);
  void merge(const Dependencies& other);

  [[nodiscard]] bool unchanged() const;
  /// Those that are known by their contents.
  [[nodiscard]] std::vector<std::string> edited_files() const;

  /// Files under `root` are stored relative to it, so that a result is found again for a copy of that folder.
  [[nodiscard]] std::string serialize(const Path& root) const;
  static Dependencies parse(std::string_view text, const Path& root);

  [[nodiscard]] const std::map<std::string, std::string>& states() const { return states_; }

 private:
  std::map<std::string, std::string> states_;
};

}  // namespace anywarp
