/// The command line of the verbs that build and run a program.
#pragma once

#include <string>

#include "cli/verbs.h"
#include "program/options.h"

namespace anywarp::cli {

/// The verb takes its own options first; the words that are left are the compiler's.
class ProgramLine {
 public:
  explicit ProgramLine(const Words& words);

  /// If the line asks for help, prints `usage` and the compiler's flags.
  bool shows_help(std::string_view usage);
  bool take_flag(const std::string& name);
  /// The values of `--name VALUE` and `--name=VALUE`.
  Words take_all(const std::string& name);
  /// The last of them, or nothing.
  std::string take(const std::string& name);

  BuildOptions build_options();
  /// The program's name, and then the words after `--`.
  [[nodiscard]] Words arguments(const BuildOptions& options) const;

 private:
  Words flags_, arguments_;
};

}  // namespace anywarp::cli
