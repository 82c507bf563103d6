#include "array/engine/walk.h"

#include <algorithm>
#include <bit>

namespace anywarp::array {
namespace {

/// Leaves room for the positions that idle threads compute.
constexpr Size kMostNarrow = (Size{1} << 31) - (Size{1} << 22);

/// All that `print` reads.
std::string key_of(const Program& program, const Walk& walk, bool wide) {
  std::string key;
  key.reserve(64 + (program.steps.size() * sizeof(Step)));
  key += walk.file;
  for (const int part : {0, walk.items, walk.variant, static_cast<int>(walk.combine), int{wide},
                         static_cast<int>(program.extents.size()), program.results.front(), program.results.back(),
                         static_cast<int>(program.steps.size())}) {
    key += {static_cast<char>(part), static_cast<char>(part >> 8)};
  }
  static_assert(std::has_unique_object_representations_v<Step>);
  key.append(reinterpret_cast<const char*>(program.steps.data()), program.steps.size() * sizeof(Step));
  for (const Leaf& leaf : program.leaves) {
    for (const Size stride : leaf.access.strides) key += static_cast<char>(is_argument(stride) ? 2 : stride);
  }
  return key;
}

/// The words of an `Axis` in space.cuh.
std::array<std::uint64_t, 3> axis_words(std::uint64_t size, bool wide) {
  const int shift = std::bit_width(size - 1);
  const std::uint64_t excess = (std::uint64_t{1} << shift) - size;
  return {size, 1 + (wide ? static_cast<std::uint64_t>((Whole{excess} << 64) / size) : (excess << 32) / size),
          static_cast<std::uint64_t>(shift)};
}

std::uint64_t use_leaf(Timeline& timeline, const Leaf& leaf, const Shape& extents) {
  if (leaf.op == Op::index) return leaf.access.offset;
  Block& block = *leaf.storage->block;
  const std::pair<Size, Size> all{0, block.memory.buffer->size()};
  block.use(timeline,
            leaf.op == Op::source ? all : byte_range(leaf.access.offset, extents, leaf.access.strides, leaf.dtype),
            false);
  return address_of(block.memory) + (leaf.access.offset * bytes_of(leaf.dtype));
}

}  // namespace

bool is_wide(const Program& program) {
  return product(program.extents) > kMostNarrow || std::ranges::any_of(program.leaves, [&](const Leaf& leaf) {
           const auto [first, last] = byte_range(0, program.extents, leaf.access.strides, DType::uint8);
           return last - first > kMostNarrow;
         });
}

Dim3 grid_of(Size across, Size rows) {
  constexpr Size kMostY = 65535;
  const Size layers = divide_up(rows, kMostY);
  // One that is too large stays so, and the launch then names the limit.
  const auto narrow = [](Size count) { return static_cast<std::uint32_t>(std::min<Size>(count, UINT32_MAX)); };
  return {narrow(across), narrow(divide_up(rows, layers)), narrow(layers)};
}

void launch(Timeline& timeline, const Program& program, const Walk& walk, const Array& out) {
  const bool wide = is_wide(program);
  const Kernel& kernel =
      timeline.context.kernel(key_of(program, walk, wide), "walk", [&] { return print(program, walk); });
  std::vector<std::uint64_t> words;
  words.reserve(64);
  const auto append = [&](const auto& more) { words.insert(words.end(), more.begin(), more.end()); };
  append(walk.identity.bytes_as(out.dtype));
  for (const ValueBytes& constant : program.constants) append(constant);
  words.push_back(address_of(use(out, timeline, true)));
  words.push_back(walk.scratch ? address_of(use(*walk.scratch, timeline, true)) : 0);
  append(walk.settings);
  for (const Size extent : program.extents) append(axis_words(extent, wide));
  for (const Leaf& leaf : program.leaves) {
    words.push_back(use_leaf(timeline, leaf, program.extents));
    for (const Size stride : leaf.access.strides) {
      if (is_argument(stride)) words.push_back(stride);
    }
  }
  words.push_back(0);  // The struct's size is a multiple of 16.
  void* arguments = words.data();
  timeline.stream->launch_unchecked(
      kernel, {.grid = walk.grid, .block = {walk.threads}, .shared_bytes = walk.shared_bytes, .trusted = true},
      &arguments);
  ++timeline.context.counters.launches;
  timeline.finish_for_host();
}

void launch_with_words(Timeline& timeline, const Kernel& kernel, Dim3 grid, std::uint32_t threads,
                       std::vector<std::uint64_t> words) {
  void* arguments = words.data();
  timeline.stream->launch_unchecked(kernel, {.grid = grid, .block = {threads}, .trusted = true}, &arguments);
  ++timeline.context.counters.launches;
  timeline.finish_for_host();
}

}  // namespace anywarp::array
