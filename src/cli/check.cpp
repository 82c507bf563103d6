#include <algorithm>
#include <cstdio>

#include "base/fail.h"
#include "base/platform/process.h"
#include "check/render.h"
#include "check/source_lines.h"
#include "check/suppressions.h"
#include "cli/program_line.h"
#include "device/registry.h"
#include "program/build.h"
#include "program/support/unseen_errors.h"

namespace anywarp::cli {
namespace {

constexpr const char* kUsage = R"(anywarp check [options] [compiler flags] FILE... [-- program arguments]

Runs the program on the CPU device, and judges it by CUDA's rules. Exits with 1 if it finds an error, and otherwise with
the program's status.

  --json FILE, --html FILE  also write the findings there
  --text FILE               write them there, and not to standard error
  --suppress FILE           leave out those that the file's rules match; a rule is a line such as `data-race vendor/*`
  --source-root FOLDER      name the files under FOLDER relative to it
  --device cpu              the only one that can be checked
)";

constexpr const char* kPageStart = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="color-scheme" content="light dark">
<title>anywarp check</title>
)";

/// Fails before the program has run, and leaves the file's contents alone until it has.
Path take_output(const std::string& path, const BuildOptions& options) {
  if (path.empty()) return {};
  check_output_path(path, options, "the report");
  if (!std::filesystem::exists(path)) {
    write_file(path, {});
    std::filesystem::remove(path);
  }
  return path;
}

}  // namespace

int check(const Words& words) {
  constexpr std::uintmax_t kLargestRules = 1 << 20;
  ProgramLine line(words);
  if (line.shows_help(kUsage)) return 0;
  if (const std::string device = line.take("--device"); !device.empty() && device != "cpu" && device != "auto") {
    fail(ErrorKind::unsupported, "the checker runs on the CPU device, not on `{}`; leave out --device", device);
  }
  Suppressions suppressions;
  for (const std::string& file : line.take_all("--suppress")) {
    if (!is_file(file) || std::filesystem::file_size(file) > kLargestRules)
      fail(ErrorKind::invalid_argument, "--suppress: {} is no file of at most 1 MiB", file);
    suppressions.add(read_file(file), file);
  }
  const Words outputs{line.take("--json"), line.take("--html"), line.take("--text")};
  BuildOptions options = line.build_options();
  if (options.compile_only || options.link.shared || !options.output.empty()) {
    fail(ErrorKind::unsupported, "`anywarp check` builds a program of its own to run, and takes no -c, -o or -shared");
  }
  const Path json = take_output(outputs[0], options);
  const Path html = take_output(outputs[1], options);
  const Path text = take_output(outputs[2], options);
  options.compile.checked = true;

  const DeviceChoice cpu = choose_device("cpu", {});
  const TemporaryFolder scratch;
  const Path program = build_program(*cpu.backend->load().toolchain(cpu.open()), options, scratch.path());
  const Path report = scratch.path() / "findings.json";
  platform::set_environment(kReportVariable, report);
  if (platform::output_is_piped()) platform::set_environment(kLiveOutputVariable, "1");
  const int status = platform::run_attached(program, line.arguments(options));
  if (!is_file(report))
    fail(ErrorKind::system, "the program ended with status {} before the checker had started", status);

  Findings findings = findings_from_json(read_file(report));
  suppressions.apply(findings);
  read_source_lines(findings, options.compile.source_root);
  const std::string ending = status < 0 ? fmt::format(", up to where signal {} ended the program", -status) : "";
  const std::string shown = fmt::format("{}anywarp check: {}{}\n", render_text(findings, text.empty() && wants_color()),
                                        summarize(findings), ending);
  if (text.empty()) std::fputs(shown.c_str(), stderr);
  if (!text.empty()) write_file(text, {shown});
  if (!json.empty()) write_file(json, {to_json(findings)});
  if (!html.empty()) write_file(html, {kPageStart, render_html(findings)});
  return std::ranges::count(findings, true, &Finding::is_error) > 0 ? 1 : status < 0 ? 128 - status : status;
}

}  // namespace anywarp::cli
