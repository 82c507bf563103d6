#include "module/checking.h"

#include <algorithm>
#include <map>

#include "array/engine/storage.h"
#include "base/fail.h"
#include "device/launch_limits.h"
#include "device/registry.h"

namespace anywarp::array {
namespace {

/// Shared, as another thread may end the check while a launch waits.
std::shared_ptr<Checker>& checker() {
  static auto& running = *new std::shared_ptr<Checker>;
  return running;
}

void finish_all() {
  for (Context* context : Context::opened()) {
    if (!context->lost) context->synchronize();
  }
}

std::size_t bytes_in(const Storage& storage) { return product(storage.shape) * bytes_of(storage.dtype); }

/// Memory of another device, and its copy on the CPU.
struct Mirror {
  Memory original, copy;
  bool written = false;

  [[nodiscard]] std::span<std::byte> bytes(const Device& cpu) const {
    return {reinterpret_cast<std::byte*>(cpu.platform_address(copy)), copy.buffer->size()};
  }
};

/// Returns whether the launch is safe on the kernel's own device.
bool replay(Checker& checker, const TypedKernel& kernel, Timeline& timeline, const LaunchShape& shape, void** arguments,
            std::span<const PointerArgument> pointers) {
  Context& cpu = Context::of(open_device("cpu"));
  TypedModule& twin = kernel.module->twin_on(cpu);
  std::map<const void*, Mirror> mirrors;
  for (const PointerArgument& pointer : pointers) {
    const Storage& storage = *pointer.array->storage;
    Mirror& mirror = mirrors[&storage];
    if (!mirror.copy.buffer) mirror = {storage.block->memory, cpu.device.allocate(bytes_in(storage))};
    if (storage.block->check != Pool::check) checker.define(*mirror.copy.buffer);
    mirror.written |= pointer.writes;
    *pointer.word += address_of(mirror.copy) - address_of(mirror.original);
  }
  const std::vector<std::string> symbols = kernel.module->compiled().variable_symbols();
  for (const std::string& symbol : twin.compiled().variable_symbols()) {
    if (std::ranges::count(symbols, symbol) == 0) continue;
    const Memory copy = twin.compiled().variable(symbol);
    mirrors[copy.buffer.get()] = {kernel.module->compiled().variable(symbol), copy, true};
  }

  const TypedKernel replayed = twin.kernel(kernel.name);
  timeline.context.wait([&] {
    for (const auto& [key, mirror] : mirrors) timeline.stream->download(mirror.bytes(cpu.device), mirror.original);
  });
  checker.set_replaying(true);
  cpu.default_timeline->stream->launch_unchecked(*replayed.kernel, shape, arguments);
  cpu.wait([&] { cpu.default_timeline->stream->synchronize(); });
  for (const PointerArgument& pointer : pointers) {
    const Mirror& mirror = mirrors[pointer.array->storage.get()];
    *pointer.word -= address_of(mirror.copy) - address_of(mirror.original);
  }

  const Checker::Outcome outcome = checker.last_outcome();
  if (outcome.foreign) {
    fail(ErrorKind::unsupported,
         "{}: {} holds pointers into the memory of {}, which a replay on the CPU cannot follow; check with arrays on "
         "the CPU device",
         kernel.name, outcome.foreign->empty() ? "an argument" : "`" + *outcome.foreign + "`",
         timeline.context.info.id);
  }
  for (const auto& [key, mirror] : mirrors) {
    if (outcome.harmful && mirror.written) timeline.stream->upload(mirror.original, mirror.bytes(cpu.device));
  }
  return !outcome.harmful;
}

}  // namespace

void start_checking() {
  static std::uint64_t checks = 0;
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

void launch_checked(const TypedKernel& kernel, Timeline& timeline, const LaunchShape& shape, void** arguments,
                    std::span<const PointerArgument> pointers) {
  const std::shared_ptr<Checker> held = checker();
  Context& context = timeline.context;
  check_launch_limits(context.info, *kernel.kernel, shape);
  context.synchronize();
  if (context.info.platform == Platform::host) {
    held->set_replaying(false);
    for (const PointerArgument& pointer : pointers)
      held->describe(*pointer.array->storage->block->memory.buffer, bytes_in(*pointer.array->storage));
  } else if (!replay(*held, kernel, timeline, shape, arguments, pointers)) {
    return;
  }
  timeline.stream->launch_unchecked(*kernel.kernel, shape, arguments);
  context.wait([&] { timeline.stream->synchronize(); });
}

}  // namespace anywarp::array
