/// Findings as people read them. Each location's text has been looked up.
#pragma once

#include <string>

#include "check/finding.h"

namespace anywarp {

std::string render_text(const Findings& findings, bool color);

/// One `<section>` with its own style, for a notebook or a page. It suits light and dark backgrounds.
std::string render_html(const Findings& findings);

/// "2 errors and 1 warning", or "no findings".
std::string summarize(const Findings& findings);

}  // namespace anywarp
