#include "sparse/kernels.h"

#include <fmt/format.h>

#include <algorithm>

#include "array/engine/storage.h"

namespace anywarp::sparse {

Kernels::Kernels(Context& context, std::string_view file, DType value, DType index)
    : context_(&context),
      // The groups of a product of matrices meet apart from each other, which takes a real warp.
      has_groups_((!context.info.threads_are_lanes || Pool::check != 0) &&
                  (context.info.warp_size > 0 || file != "matrix_product")),
      source_(
          fmt::format("#include <anywarp/array/types.cuh>\nusing namespace aw;\nusing Value = {};\nusing Real = {};\n"
                      "using Wide = {};\nusing Index = {};\nconstexpr bool kGroups = {};\n"
                      "#include <anywarp/sparse/{}.cuh>\n",
                      info(value).in_kernels, info(real_of(value)).in_kernels, info(wide_type(value)).in_kernels,
                      info(index).in_kernels, has_groups(), file)) {}

void Kernels::launch(const char* name, Size blocks, std::uint32_t threads, std::initializer_list<Words> parts) const {
  constexpr std::size_t kMostWords = 24;
  const Kernel& kernel = context_->kernel(source_, name, [&] { return source_; });
  for (const Words& part : parts) {
    for (const Word& word : part) {
      if (word.array) prepare(*word.array, word.writes);
    }
  }
  Timeline& timeline = context_->timeline();
  std::array<std::uint64_t, kMostWords> bits{};
  std::array<void*, kMostWords> arguments{};
  std::size_t count = 0;
  for (const Words& part : parts) {
    for (const Word& word : part) {
      bits.at(count) = word.array ? address_of(use(*word.array, timeline, word.writes)) : word.bits;
      arguments[count] = &bits[count];
      ++count;
    }
  }
  timeline.stream->launch_unchecked(
      kernel, {.grid = {static_cast<std::uint32_t>(blocks)}, .block = {threads}, .trusted = true}, arguments.data());
  ++context_->counters.launches;
  timeline.finish_for_host();
}

void Kernels::run(const char* name, Size blocks, std::uint32_t threads, Words first, Words second, Words third) const {
  launch(name, blocks, context_->info.warp_size == 0 ? std::min(threads, 256U) : threads, {first, second, third});
}

Size Kernels::share_out(const char* name, Size count, Size turn, std::uint32_t threads, Words first, Words second,
                        Words third) const {
  if (count == 0) return 0;
  const Size span = turn * divide_up(count, turn * kMostBlocks);
  launch(name, divide_up(count, span), threads, {{count, span}, first, second, third});
  return divide_up(count, span);
}

Size Kernels::spread(const char* name, Size count, int group_bits, Words first, Words second, Words third) const {
  return has_groups_ ? share_out(name, count, 256 >> group_bits, 256, first, second, third)
                     : share_out(name, count, 2048 >> group_bits, 1, first, second, third);
}

Size Kernels::stream(const char* name, Size count, Words first, Words second) const {
  return share_out(name, count, has_groups_ ? 256 : 8192, has_groups_ ? 256 : std::max(context_->info.warp_size, 1),
                   first, second, {});
}

DType working_type(DType dtype) { return is_inexact(dtype) || dtype == DType::int32 ? dtype : DType::int64; }

}  // namespace anywarp::sparse
