#include "cudart/profiling.h"

#include <cstdlib>

#include "base/rank_files.h"
#include "base/settings.h"
#include "cpu/profile/session.h"
#include "profile/json.h"

namespace anywarp::cudart {

void start_profiling_if_asked() {
  const auto asked = setting(kProfileVariable);
  if (!asked) return;
  unsetenv(kProfileVariable);  // Programs that this one starts are not profiled.
  static const Path& report = *new Path(for_this_rank(*asked));
  static Profiler& profiler = *cpu::profile::Session::start({.exact = setting(kExactVariable).has_value()}).release();
  std::atexit([] { write_file(report, {to_json(profiler.take())}); });
}

}  // namespace anywarp::cudart
