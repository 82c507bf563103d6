#include "module/profiling.h"

#include <algorithm>
#include <set>

#include "base/fail.h"
#include "base/text.h"
#include "cuda/activity.h"
#include "cuda/resources.h"
#include "device/launch_limits.h"
#include "device/registry.h"
#include "profile/gpu_models.h"
#include "profile/report.h"

namespace anywarp::array {
namespace {

struct Profiling {
  Context& context;
  ProfilerOptions options;
  const GpuModel& model;
  std::unique_ptr<Profiler> on_gpu, on_cpu;
  std::map<std::shared_ptr<TypedModule>, std::set<std::string>> modules;  ///< With the names of their kernels.
  std::set<std::string> kernels;
  std::set<std::string> notes;
};

/// Shared, as another thread may end the profile while a replay waits.
std::shared_ptr<Profiling>& running() {
  static auto& profiling = *new std::shared_ptr<Profiling>;
  return profiling;
}

void add_resources_of_modules(Profile& profile, Profiling& state) {
  const DeviceInfo& device = state.context.info;
  for (const auto& [module, names] : state.modules) {
    CompileOptions options = module->options();
    options.names.clear();
    std::ranges::copy_if(names, std::back_inserter(options.names),
                         [](const std::string& name) { return name.find('<') != std::string::npos; });
    const cuda::ResourceReport found = cuda::find_resources(
        module->source(), options,
        state.on_gpu ? (10 * device.compute_major) + device.compute_minor : state.model.architecture);
    add_resources(profile, found.kernels);
    if (!found.problem.empty()) state.notes.insert(found.problem);
  }
}

void note(const ReadyLaunch& launch) {
  const std::shared_ptr<Profiling> state = running();
  if (&launch.timeline.context != &state->context) {
    state->notes.insert(fmt::format("Launches on {} are not profiled; give that device to aw.profile.",
                                    launch.timeline.context.info.id));
    return;
  }
  state->modules[launch.kernel.module].insert(launch.kernel.name);
  state->kernels.insert(launch.kernel.kernel->name());
  if (!state->on_gpu || !state->on_cpu) return;
  check_launch_limits(state->context.info, *launch.kernel.kernel, launch.shape);
  state->context.synchronize();
  Replay(launch).run();
}

}  // namespace

void start_profiling(Context& context, const ProfilerOptions& options, bool replays, const std::string& model) {
  if (running() || Pool::check)
    fail(ErrorKind::invalid_argument, "the {} is running already; only one of the two can",
         running() ? "profiler" : "checker");
  if (context.info.platform == Platform::opencl)
    fail(ErrorKind::unsupported,
         "the profiler does not work on {}; profile on the CPU device, or time with aw.benchmark", context.info.id);
  auto state = std::make_shared<Profiling>(
      Profiling{context, options, find_gpu_model(model.empty() ? nearest_gpu_model(context.info.name) : model)});
  finish_all();
  if (context.info.platform == Platform::cuda) state->on_gpu = cuda::start_profiler(context.info);
  if (!state->on_gpu || replays) state->on_cpu = choose_device("cpu", {}).backend->load().start_profiler(options);
  running() = std::move(state);
}

Profile stop_profiling() {
  const std::shared_ptr<Profiling> state = std::exchange(running(), nullptr);
  if (!state) fail(ErrorKind::invalid_argument, "the profiler is not running");
  finish_all();
  Profile profile = (state->on_gpu ? state->on_gpu : state->on_cpu)->take();
  if (state->on_gpu && !state->options.library) {
    std::erase_if(profile.launches,
                  [&](const LaunchRecord& launch) { return !state->kernels.contains(source_name(launch.symbol)); });
  }
  if (state->on_gpu && state->on_cpu) add_counts(profile, state->on_cpu->take());
  profile.model = state->model.name;
  add_resources_of_modules(profile, *state);
  profile.notes.insert(profile.notes.end(), state->notes.begin(), state->notes.end());
  read_source_lines(profile);
  return profile;
}

bool is_profiling() { return running() != nullptr; }

void launch_profiled(const ReadyLaunch& launch) {
  note(launch);
  launch.timeline.stream->launch_unchecked(*launch.kernel.kernel, launch.shape, launch.arguments);
}

}  // namespace anywarp::array
