#include "module/checking.h"

#include "array/engine/storage.h"
#include "base/fail.h"
#include "device/launch_limits.h"
#include "device/registry.h"
#include "module/profiling.h"

namespace anywarp::array {
namespace {

/// Shared, as another thread may end the check while a launch waits.
std::shared_ptr<Checker>& checker() {
  static auto& running = *new std::shared_ptr<Checker>;
  return running;
}

/// Returns whether the launch is safe on the kernel's own device.
bool replay(Checker& checker, const ReadyLaunch& launch) {
  Replay replayed(launch);
  for (const PointerArgument& pointer : launch.pointers) {
    if (pointer.array->storage->block->check != Pool::check) checker.define(replayed.copy_of(*pointer.array));
  }
  checker.set_replaying(true);
  replayed.run();
  const Checker::Outcome outcome = checker.last_outcome();
  if (outcome.foreign) {
    fail(ErrorKind::unsupported,
         "{}: {} holds pointers into the memory of {}, which a replay on the CPU cannot follow; check with arrays on "
         "the CPU device",
         launch.kernel.name, outcome.foreign->empty() ? "an argument" : "`" + *outcome.foreign + "`",
         launch.timeline.context.info.id);
  }
  if (outcome.harmful) replayed.copy_back();
  return !outcome.harmful;
}

}  // namespace

void start_checking() {
  static std::uint64_t checks = 0;
  if (is_profiling()) fail(ErrorKind::invalid_argument, "the profiler is running already; only one of the two can");
  finish_all();
  for (Context* context : Context::opened()) {
    if (!context->lost) context->pool.release_spare();
  }
  checker() = choose_device("cpu", {}).backend->load().start_checker();
  Pool::check = ++checks;
}

void stop_checking() {
  const auto stop = [] {
    Pool::check = 0;
    checker().reset();
  };
  try {
    finish_all();
  } catch (...) {
    stop();
    throw;
  }
  stop();
}

Checker* running_checker() { return checker().get(); }

void launch_checked(const ReadyLaunch& launch) {
  const auto& [kernel, timeline, shape, arguments, pointers] = launch;
  const std::shared_ptr<Checker> held = checker();
  Context& context = timeline.context;
  if (kernel.module->options().dialect == Dialect::opencl)
    fail(ErrorKind::unsupported, "{}: the checker cannot run OpenCL C", kernel.name);
  check_launch_limits(context.info, *kernel.kernel, shape);
  context.synchronize();
  if (context.info.platform == Platform::host) {
    held->set_replaying(false);
    for (const PointerArgument& pointer : pointers)
      held->describe(*pointer.array->storage->block->memory.buffer, pointer.array->storage->bytes());
  } else if (!replay(*held, launch)) {
    return;
  }
  timeline.stream->launch_unchecked(*kernel.kernel, shape, arguments);
  context.wait([&] { launch.timeline.stream->synchronize(); });
}

}  // namespace anywarp::array
