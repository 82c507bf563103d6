/// The source text that findings quote.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>

#include "base/files.h"
#include "check/finding.h"

namespace anywarp {

/// Line `number` of `source` without its ending, or nothing if there is none.
std::string line_of(std::string_view source, unsigned number);

class SourceReader {
 public:
  /// Relative names are tried under `root` first.
  explicit SourceReader(Path root) : root_(std::move(root)) {}
  /// Gives a place that has no text its line from the disk, if that can be read.
  void quote(SourcePlace& place);

 private:
  Path root_;
  std::map<std::string, std::string> sources_;
};

void read_source_lines(Findings& findings, const Path& root = {});

struct TextRange {
  std::size_t begin, end;
};

/// What to underline. A compiler gives one column: that of an expression's start or, for a store, of its `=`.
TextRange expression_at(const SourcePlace& place);

}  // namespace anywarp
