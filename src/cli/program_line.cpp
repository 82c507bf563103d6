#include "cli/program_line.h"

#include <algorithm>

#include "base/fail.h"

namespace anywarp::cli {

ProgramLine::ProgramLine(const Words& words) {
  const auto divider = std::ranges::find(words, "--");
  flags_.assign(words.begin(), divider);
  if (divider != words.end()) arguments_.assign(divider + 1, words.end());
}

bool ProgramLine::shows_help(std::string_view usage) {
  const bool asked = take_flag("--help") || take_flag("-h");
  if (asked) fmt::print("{}\nThe compiler flags are nvcc's:\n{}", usage, describe_build_flags());
  return asked;
}

bool ProgramLine::take_flag(const std::string& name) { return std::erase(flags_, name) > 0; }

Words ProgramLine::take_all(const std::string& name) {
  Words values;
  for (auto word = flags_.begin(); word != flags_.end();) {
    if (word->starts_with(name + "=")) {
      values.push_back(word->substr(name.size() + 1));
      word = flags_.erase(word);
    } else if (*word == name) {
      if (word + 1 == flags_.end()) fail(ErrorKind::invalid_argument, "{} needs a value", name);
      values.push_back(word[1]);
      word = flags_.erase(word, word + 2);
    } else {
      ++word;
    }
  }
  return values;
}

std::string ProgramLine::take(const std::string& name) {
  const Words values = take_all(name);
  return values.empty() ? "" : values.back();
}

BuildOptions ProgramLine::build_options() {
  const Path root = take("--source-root");
  BuildOptions options = parse_build_options(flags_);
  options.compile.source_root = root.has_filename() ? root : root.parent_path();
  options.compile.color = wants_color();
  return options;
}

Words ProgramLine::arguments(const BuildOptions& options) const {
  Words words{options.inputs.front().path.stem()};
  words.insert(words.end(), arguments_.begin(), arguments_.end());
  return words;
}

}  // namespace anywarp::cli
