#include "cli/reports.h"

#include <cstdio>

#include "program/build.h"

namespace anywarp::cli {

void check_report_path(const Path& path, const BuildOptions& options) {
  if (path.empty()) return;
  check_output_path(path, options, "the report");
  if (std::filesystem::exists(std::filesystem::symlink_status(path))) return;
  write_file(path, {});
  std::filesystem::remove(path);
}

void write_text_report(const Path& path, const std::string& text) {
  if (path.empty()) {
    std::fputs(text.c_str(), stderr);
  } else {
    write_file(path, {text});
  }
}

void write_page(const Path& path, std::string_view title, const std::string& section) {
  constexpr const char* kStart = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="color-scheme" content="light dark">
<title>)";
  write_file(path, {kStart, title, "</title>\n", section});
}

}  // namespace anywarp::cli
