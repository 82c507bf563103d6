/// The profiler, for launches from modules.
#pragma once

#include "module/replay.h"
#include "profile/profile.h"

namespace anywarp::array {

/// Profiles the launches of `context`. With `replays`, those of a GPU are also counted on the CPU. `model` may be
/// empty. Each of these two first finishes all work, on every device.
void start_profiling(Context& context, const ProfilerOptions& options, bool replays, const std::string& model);
Profile stop_profiling();

bool is_profiling();
/// For each launch while that is so.
void launch_profiled(const ReadyLaunch& launch);

}  // namespace anywarp::array
