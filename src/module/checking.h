/// The checker, for launches from modules. It runs on the CPU device, which replays the launches of any other.
#pragma once

#include "check/checker.h"
#include "module/replay.h"

namespace anywarp::array {

/// Each of these first finishes all work, on every device. `running_checker` is null but between them.
void start_checking();
void stop_checking();
Checker* running_checker();

/// Launches under the checker, and waits.
///
/// On another device the launch is first replayed with copies. If it might fault or hang there, it is left out, and the
/// arrays get the replay's results. Throws `unsupported` if the kernel follows a pointer that it finds in memory.
void launch_checked(const ReadyLaunch& launch);

}  // namespace anywarp::array
