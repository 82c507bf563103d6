#include <algorithm>
#include <optional>

#include "base/fail.h"
#include "base/platform/process.h"
#include "base/settings.h"
#include "base/text.h"
#include "cli/verbs.h"
#include "device/registry.h"
#include "program/build.h"
#include "program/support/unseen_errors.h"

namespace anywarp::cli {
namespace {

constexpr const char* kUsage = R"(anywarp run [options] [compiler flags] FILE... [-- program arguments]

Builds the files, unless that is cached, runs the program and exits with its status.

  --device auto|cpu|cuda|cuda:N  where kernels run; ANYWARP_DEVICE sets the default
  --source-root FOLDER           name the files under FOLDER relative to it
  --no-run                       only build; -o says where to

The compiler flags are nvcc's:
)";

/// Removes `--name VALUE` and `--name=VALUE` from `words`, and returns the last value.
std::string take_option(Words& words, const std::string& name) {
  std::string value;
  for (auto word = words.begin(); word != words.end();) {
    if (word->starts_with(name + "=")) {
      value = word->substr(name.size() + 1);
      word = words.erase(word);
    } else if (*word == name) {
      if (word + 1 == words.end()) fail(ErrorKind::invalid_argument, "{} needs a value", name);
      value = word[1];
      word = words.erase(word, word + 2);
    } else {
      ++word;
    }
  }
  return value;
}

/// A program uses the first GPU that it sees.
void show_only_gpu(std::size_t index) {
  const Words visible = split(setting("CUDA_VISIBLE_DEVICES").value_or(""), ",");
  platform::set_environment("CUDA_VISIBLE_DEVICES", index < visible.size() ? visible[index] : std::to_string(index));
}

void keep_copy(const Path& program, const Path& output) {
  std::filesystem::remove(output);  // It may be running.
  std::filesystem::copy_file(program, output);
}

}  // namespace

int run(const Words& words) {
  const auto divider = std::ranges::find(words, "--");
  Words flags(words.begin(), divider);
  if (std::erase(flags, "--help") + std::erase(flags, "-h") > 0) {
    fmt::print("{}{}", kUsage, describe_build_flags());
    return 0;
  }
  const std::string device = take_option(flags, "--device");
  const Path root = take_option(flags, "--source-root");
  const bool only_build = std::erase(flags, "--no-run") > 0;
  BuildOptions options = parse_build_options(flags);
  options.compile.source_root = root.has_filename() ? root : root.parent_path();
  options.compile.color = wants_color();

  std::unique_ptr<Toolchain> toolchain;
  const auto prepare = [&](const DeviceChoice& choice) { toolchain = choice.backend->load().toolchain(choice.open()); };
  const DeviceChoice choice = choose_device(device, prepare);
  if (!toolchain) prepare(choice);
  if (options.compile_only || options.link.shared) {
    build_outputs(*toolchain, options);
    return 0;
  }

  if (!options.output.empty()) check_output_path(options.output, options);
  std::optional<TemporaryFolder> scratch(std::in_place);
  const Path program = build_program(*toolchain, options, scratch->path());
  if (!options.output.empty()) keep_copy(program, options.output);
  if (only_build) return 0;
  const bool disposable = program.parent_path() == scratch->path();
  if (!disposable) scratch.reset();

  Words arguments{options.inputs.front().path.stem()};
  if (divider != words.end()) arguments.insert(arguments.end(), divider + 1, words.end());
  if (choice.index > 0) show_only_gpu(choice.index);
  if (platform::output_is_piped()) platform::set_environment(kLiveOutputVariable, "1");
  platform::become(program, arguments, disposable);
}

}  // namespace anywarp::cli
