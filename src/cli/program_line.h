/// The command line of the verbs that build and run a program.
#pragma once

#include <string>

#include "cli/verbs.h"
#include "device/registry.h"
#include "program/toolchain.h"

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

  /// `--ranks`, or zero.
  int take_ranks();
  /// An option that names a report's file, which each rank of a user's own job gets one of.
  std::string take_report(const std::string& name);

  BuildOptions build_options();
  /// For a verb that builds a program only to run it.
  BuildOptions options_for_own_program(std::string_view verb);
  /// The program's name, and then the words after `--`.
  [[nodiscard]] Words arguments(const BuildOptions& options) const;

 private:
  Words flags_, arguments_;
};

/// A device that programs can be built for, and its toolchain.
DeviceChoice choose_for_programs(std::string_view name, std::unique_ptr<Toolchain>& toolchain);

/// What a program needs set to run there.
std::map<std::string, std::string> environment_for(const DeviceChoice& choice);

/// Runs `command`, whose first word is only the name that `program` goes by, as `platform::run_attached` does: once, or
/// as an MPI job if `ranks` is not zero.
int run_as_job(const Path& program, Words command, std::map<std::string, std::string> variables,
               const CompileFlags& flags, int ranks, bool silent = false);

}  // namespace anywarp::cli
