#include <cstdio>

#include "base/fail.h"
#include "base/platform/process.h"
#include "base/settings.h"
#include "cli/verbs.h"

namespace anywarp::cli {

int report_failures(const std::function<int()>& command) {
  try {
    return command();
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::compile) {
      std::fputs(error.what(), stderr);
    } else {
      tell("error: {}", error.what());
    }
    return error.kind() == ErrorKind::invalid_argument || error.kind() == ErrorKind::unsupported ? 2 : 1;
  } catch (const std::exception& error) {
    tell("error: {}", error.what());
    return 1;
  }
}

bool wants_color() { return platform::errors_go_to_terminal() && !setting("NO_COLOR") && setting("TERM") != "dumb"; }

}  // namespace anywarp::cli
