#include <algorithm>
#include <array>

#include "base/fail.h"
#include "base/rank_files.h"
#include "check/render.h"
#include "check/source_lines.h"
#include "check/suppressions.h"
#include "cli/program_line.h"
#include "cli/reports.h"
#include "program/build.h"

namespace anywarp::cli {
namespace {

constexpr const char* kUsage = R"(anywarp check [options] [compiler flags] FILE... [-- program arguments]

Runs the program on the CPU device, and judges it by CUDA's rules. Exits with 1 if it finds an error, and otherwise with
the program's status.

  --json FILE, --html FILE  also write the findings there
  --text FILE               write them there, and not to standard error
  --suppress FILE           leave out those that the file's rules match; a rule is a line such as `data-race vendor/*`
  --ranks N                 run it as an MPI job of N processes on this machine
  --source-root FOLDER      name the files under FOLDER relative to it
  --device cpu              the only one that can be checked
)";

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
  const std::array outputs{line.take_report("--json"), line.take_report("--html"), line.take_report("--text")};
  const int ranks = line.take_ranks();
  BuildOptions options = line.options_for_own_program("check");
  for (const std::string& output : outputs) check_report_path(output, options);
  const auto& [json, html, text] = outputs;
  options.compile.checked = true;

  const DeviceChoice cpu = choose_device("cpu", {});
  const TemporaryFolder scratch;
  const Path program = build_program(*cpu.backend->load().toolchain(cpu.open()), options, scratch.path()).path;
  const Path report = scratch.path() / "findings.json";
  std::map<std::string, std::string> variables = environment_for(cpu);
  variables[kReportVariable] = report;
  const int status = run_as_job(program, line.arguments(options), variables, options.compile, ranks);
  const std::vector<Path> reports = files_of_ranks(report);
  if (reports.empty())
    fail(ErrorKind::system, "the program ended with status {} before the checker had started", status);

  Findings findings;
  for (const Path& one : reports) merge(findings, findings_from_json(read_file(one)));
  suppressions.apply(findings);
  read_source_lines(findings, options.compile.source_root);
  const std::string ending = status < 0 ? fmt::format(", up to where signal {} ended the program", -status) : "";
  const std::string shown = fmt::format("{}anywarp check: {}{}\n", render_text(findings, text.empty() && wants_color()),
                                        summarize(findings), ending);
  write_text_report(text, shown);
  if (!json.empty()) write_file(json, {to_json(findings)});
  if (!html.empty()) write_page(html, "anywarp check", render_html(findings));
  return std::ranges::count(findings, true, &Finding::is_error) > 0 ? 1 : exit_status(status);
}

}  // namespace anywarp::cli
