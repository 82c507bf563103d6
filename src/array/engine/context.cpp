#include "array/engine/context.h"

#include <cstdio>
#include <ranges>

#include "array/engine/storage.h"
#include "base/fail.h"

namespace anywarp::array {
namespace {

Context::Waiter installed_waiter = [](const std::function<void()>& call) { call(); };
thread_local std::vector<std::shared_ptr<Timeline>> scopes, chosen;

std::vector<Context*>& contexts() {
  static auto& all = *new std::vector<Context*>;
  return all;
}

}  // namespace

Context::Context(Device& device)
    : device(device),
      info(device.info()),
      default_timeline(std::make_shared<Timeline>(*this, device.adopt_stream(0))),
      pool(device) {}

Context& Context::of(Device& device) {
  for (Context* context : contexts()) {
    if (&context->device == &device) return *context;
  }
  return *contexts().emplace_back(new Context(device));
}

Context& Context::current() {
  if (!scopes.empty()) return scopes.back()->context;
  if (!chosen.empty()) return chosen.back()->context;
  static Context& standard = of(open_device());
  return standard;
}

std::vector<Context*> Context::opened() { return contexts(); }

void Context::enter(std::shared_ptr<Timeline> timeline) { scopes.push_back(std::move(timeline)); }

void Context::leave() {
  if (scopes.empty()) fail(ErrorKind::invalid_argument, "this thread has entered no device or stream");
  scopes.pop_back();
}

void Context::choose(std::shared_ptr<Timeline> timeline) {
  std::erase_if(chosen, [&](const auto& earlier) { return &earlier->context == &timeline->context; });
  chosen.push_back(std::move(timeline));
}

void Context::set_waiter(Waiter waiter) { installed_waiter = waiter; }

Timeline& Context::timeline() const {
  for (const auto* list : {&scopes, &chosen}) {
    for (const auto& scope : std::views::reverse(*list)) {
      if (&scope->context == this) return *scope;
    }
  }
  return *default_timeline;
}

void Context::wait(const std::function<void()>& call) {
  try {
    installed_waiter(call);
  } catch (const Error& error) {
    lost |= info.platform == Platform::cuda && error.kind() >= ErrorKind::illegal_address &&
            error.kind() <= ErrorKind::device_lost;
    throw;
  }
  std::fflush(stdout);  // A GPU's driver leaves what kernels have printed in the C library's buffer.
  pool.release_retired();
}

void Context::settle() {
  while (!pending.empty()) {
    const std::shared_ptr<Storage> oldest = pending.front()->shared_from_this();
    // It is not tried again if it fails, so that one value too large for memory does not stop all else.
    oldest->unlist();
    if (oldest->holders() > 1) oldest->evaluate();
  }
}

void Context::synchronize() {
  settle();
  wait([&] { device.synchronize(); });
}

const Kernel& Context::kernel(const std::string& key, const char* name, const std::function<std::string()>& source) {
  std::shared_ptr<Kernel>& found = kernels_[key + name];
  if (found) return *found;
  std::shared_ptr<Module>& module = modules_[key];
  if (!module)
    module = device.compile(
        source(),
        {.file_name = "array kernel", .fuse_multiply_add = false, .hide_warnings = true, .dialect = Dialect::portable});
  found = module->kernel(name);
  ++counters.kernels;
  return *found;
}

}  // namespace anywarp::array
