#include "module/replay.h"

#include <algorithm>

#include "array/engine/storage.h"

namespace anywarp::array {

void finish_all() {
  for (Context* context : Context::opened()) {
    if (!context->lost) context->synchronize();
  }
}

Replay::Replay(const ReadyLaunch& launch)
    : launch_(launch),
      cpu_(Context::of(open_device("cpu"))),
      twin_(launch.kernel.module->twin_on(cpu_).kernel(launch.kernel.name)) {
  for (const PointerArgument& pointer : launch.pointers) {
    const Storage& storage = *pointer.array->storage;
    Mirror& mirror = mirrors_[&storage];
    if (!mirror.copy.buffer) mirror = {storage.block->memory, cpu_.device.allocate(storage.bytes())};
    mirror.written |= pointer.writes;
  }
  Module& original = launch.kernel.module->compiled();
  const std::vector<std::string> symbols = original.variable_symbols();
  for (const std::string& symbol : twin_.module->compiled().variable_symbols()) {
    if (std::ranges::count(symbols, symbol) == 0) continue;
    const Memory copy = twin_.module->compiled().variable(symbol);
    mirrors_[copy.buffer.get()] = {original.variable(symbol), copy, true};
  }
  launch.timeline.context.wait([&] {
    for (const auto& [key, mirror] : mirrors_) launch.timeline.stream->download(bytes_of_copy(mirror), mirror.original);
  });
}

std::span<std::byte> Replay::bytes_of_copy(const Mirror& mirror) const {
  return {reinterpret_cast<std::byte*>(cpu_.device.platform_address(mirror.copy)), mirror.copy.buffer->size()};
}

void Replay::run() {
  const auto redirect = [&](std::uint64_t sign) {
    for (const PointerArgument& pointer : launch_.pointers) {
      const Mirror& mirror = mirrors_[pointer.array->storage.get()];
      *pointer.word += sign * (address_of(mirror.copy) - address_of(mirror.original));
    }
  };
  Stream& stream = *cpu_.default_timeline->stream;
  redirect(1);
  try {
    stream.launch_unchecked(*twin_.kernel, launch_.shape, launch_.arguments);
  } catch (...) {
    redirect(-1);
    throw;
  }
  redirect(-1);
  cpu_.wait([&] { stream.synchronize(); });
}

void Replay::copy_back() {
  for (const auto& [key, mirror] : mirrors_) {
    if (mirror.written) launch_.timeline.stream->upload(mirror.original, bytes_of_copy(mirror));
  }
}

}  // namespace anywarp::array
