/// Where the verbs that examine a program put what they found.
#pragma once

#include <string>

#include "program/options.h"

namespace anywarp::cli {

/// Throws unless a report can be written there, and leaves the file as it is. An empty path stands for none.
void check_report_path(const Path& path, const BuildOptions& options);

/// To standard error if the path is empty.
void write_text_report(const Path& path, const std::string& text);
void write_page(const Path& path, std::string_view title, const std::string& section);

/// Of a status from `run_attached`, as a shell would give it.
inline int exit_status(int status) { return status < 0 ? 128 - status : status; }

}  // namespace anywarp::cli
