#include "cpu/runtime/grid_run.h"

#include <algorithm>
#include <cstring>

#include "cpu/runtime/machine.h"

namespace anywarp::cpu {

constinit thread_local Running running;

void GridRun::fail(ErrorKind kind, const std::string& what) {
  const std::scoped_lock lock(mutex);
  if (!fault) fault = Error(kind, what);
  aborted = true;
}

void GridRun::print(std::uint64_t block, const std::string& text) {
  {
    const std::scoped_lock lock(mutex);
    output_bytes += text.size();
    output[block] += text;
    if (output_bytes < kMostHeldOutput) return;
  }
  flush_output();
}

void GridRun::flush_output() {
  const std::scoped_lock lock(mutex);
  for (const auto& [block, text] : output) Machine::instance().print(text);
  output.clear();
  output_bytes = 0;
}

BlockMemory& BlockMemory::own() {
  thread_local BlockMemory memory;
  return memory;
}

Context BlockMemory::context(const GridRun& run, std::uint64_t block) {
  const LaunchShape& shape = run.shape;
  Context context{};
  const auto set = [&](unsigned first, Dim3 value) {
    std::ranges::copy(std::array{value.x, value.y, value.z}, &context.registers[first]);
  };
  const std::uint64_t row = block / shape.grid.x;
  set(kBlockSize, shape.block);
  set(kGridSize, shape.grid);
  set(kBlockIndex, {static_cast<std::uint32_t>(block % shape.grid.x), static_cast<std::uint32_t>(row % shape.grid.y),
                    static_cast<std::uint32_t>(row / shape.grid.y)});
  context.registers[kDynamicSharedBytes] = static_cast<std::uint32_t>(shape.shared_bytes);
  context.registers[kMultiprocessor] = static_cast<std::uint32_t>(block % Machine::instance().info.multiprocessors);
  context.shared = shared_.data() + kSharedMargin;
  context.dynamic_shared = context.shared + platform::round_up(run.static_shared_bytes, kBlockAlignment);
  return context;
}

std::byte* BlockMemory::stacks(std::size_t bytes) {
  if (stacks_.size() < bytes) stacks_ = platform::Pages(bytes, platform::Pages::Use::sparse);
  return stacks_.data();
}

void poison_shared_memory(const GridRun& run, const Context& context) {
  std::memset(context.shared, kPoisonByte, (context.dynamic_shared - context.shared) + run.shape.shared_bytes);
}

}  // namespace anywarp::cpu
