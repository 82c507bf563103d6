// anywarp-nvcc: takes nvcc's command line and builds for the CPU device.
#include <algorithm>

#include "base/fail.h"
#include "base/installation.h"
#include "cli/verbs.h"
#include "device/registry.h"
#include "program/build.h"

namespace anywarp::cli {
namespace {

int build(const Words& words) {
  const auto has = [&](std::string_view word) { return std::ranges::find(words, word) != words.end(); };
  if (has("--version") || has("-V")) {
    fmt::print("anywarp-nvcc {}: builds CUDA 13.0 programs for the CPU\n", installation::version());
    return 0;
  }
  if (has("--help") || has("-h")) {
    fmt::print("anywarp-nvcc [flags] FILE...\n\nBuilds objects and programs for the CPU device.\n\n{}",
               describe_build_flags());
    return 0;
  }
  BuildOptions options = parse_build_options(words);
  options.compile.color = wants_color();
  const DeviceChoice cpu = choose_device("cpu", {});
  build_outputs(*cpu.backend->load().toolchain(cpu.open()), options);
  return 0;
}

}  // namespace
}  // namespace anywarp::cli

int main(int argc, char** argv) {
  return anywarp::cli::report_failures([&] { return anywarp::cli::build({argv + 1, argv + argc}); });
}
