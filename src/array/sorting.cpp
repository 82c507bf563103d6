#include "array/sorting.h"

#include <algorithm>

#include "array/creation.h"
#include "array/elementwise.h"
#include "array/engine/fold.h"
#include "array/engine/store.h"
#include "array/engine/walk.h"
#include "array/indexing.h"
#include "array/joining.h"
#include "array/statistics.h"
#include "array/views.h"
#include "base/fail.h"

namespace anywarp::array {
namespace {

constexpr Size kLongestCountedRow = 128, kDigits = 256;

/// Sorts the contiguous rows of `x`. Returns the sorted keys, or if `tracked` where each came from.
Array sort_rows(const Array& x, bool descending, bool tracked) {
  Context& context = x.context();
  Timeline& timeline = context.timeline();
  const int bits = 8 * bytes_of(x.dtype);
  // As many as shared memory holds: on a GPU the runs that a tile leaves in then fill whole cache lines.
  // Without warps, each item costs three barriers.
  const int items =
      context.info.warp_size == 0 ? 4 : (bits == 64 ? 8 : 16) * (tracked || context.info.threads_are_lanes ? 1 : 2);
  const std::uint64_t sign = kind_of(x.dtype) >= Kind::signed_integer ? std::uint64_t{1} << (bits - 1) : 0;
  std::string source = fmt::format(
      "using Key = uint{}_t;\nconstexpr Key kSignBit = {}ULL, kInfinity = {}ULL;\nconstexpr int kItems = {};\n"
      "constexpr bool kTracked = {};\n#include <anywarp/array/sort.cuh>\n",
      bits, sign, is_inexact(x.dtype) ? highest(x.dtype).bytes_as(x.dtype)[0] : 0, items, tracked);

  const Size length = x.shape.back();
  const Size rows = x.size() / length;
  const bool counted = length <= kLongestCountedRow;
  // Enough parts to fill the device several times, and few enough that their counts cost nothing.
  const Size tile = Size{256} * items;
  const Size part_length = tile * divide_up(x.size(), tile * 12 * context.info.multiprocessors);
  const Size parts = counted ? x.size() : divide_up(length, part_length);
  prepare(x, false);
  Array keys = x;
  OptionalArray indices;
  for (int shift = 0; shift < (counted ? 1 : bits); shift += 8) {
    const Array moved_keys = empty(context, x.shape, x.dtype);
    const OptionalArray moved_indices = tracked ? OptionalArray(empty(context, x.shape, DType::int64)) : std::nullopt;
    const auto run = [&](const char* name, Size blocks, const OptionalArray& counts) {
      const Kernel& kernel = context.kernel(source, name, [&] { return source; });
      const auto at = [&](const OptionalArray& array, bool writes) {
        return array ? address_of(use(*array, timeline, writes)) : 0;
      };
      std::vector<std::uint64_t> words{at(keys, false), at(moved_keys, true), at(indices, false),
                                       at(moved_indices, true), at(counts, true)};
      for (const Size word : {length, parts, part_length, Size{shift}, Size{descending}}) words.push_back(word);
      launch_with_words(timeline, kernel, grid_of(blocks), 256, std::move(words));
    };
    if (counted) {
      run("place", divide_up(x.size(), 256), std::nullopt);
    } else {
      const Array counts = empty(context, {rows * kDigits * parts}, DType::int64);
      run("count", rows * parts, counts);
      run("move", rows * parts, scan(Op::add, counts, 0));
    }
    keys = moved_keys;
    indices = moved_indices;
  }
  return indices.value_or(keys);
}

Array sort_along(const Array& x, std::optional<Size> axis, bool descending, bool tracked) {
  if (!axis) return sort_along(flatten(x), 0, descending, tracked);
  const Array lines = moveaxis(x, {*axis}, {-1});
  if (x.size() == 0) return empty(x.context(), x.shape, tracked ? DType::int64 : x.dtype);
  if (!is_complex(x.dtype)) return moveaxis(sort_rows(as_contiguous(lines), descending, tracked), {-1}, {*axis});
  const Array minor = argsort(apply(Op::imag, {x}), axis, descending);
  const Array order =
      gather_along(minor, argsort(apply(Op::real, {gather_along(x, minor, *axis)}), axis, descending), *axis);
  return tracked ? order : gather_along(x, order, *axis);
}

/// Where a run of equal values starts.
Array run_starts(const Array& sorted) {
  const Size rest = std::max<Size>(0, sorted.size() - 1);
  return concat({full(sorted.context(), {sorted.size() - rest}, true, DType::boolean),
                 not_equal(narrow(sorted, 0, 1, rest), narrow(sorted, 0, 0, rest))},
                0);
}

}  // namespace

Array sort(const Array& x, std::optional<Size> axis, bool descending) { return sort_along(x, axis, descending, false); }
Array argsort(const Array& x, std::optional<Size> axis, bool descending) {
  return sort_along(x, axis, descending, true);
}

Array searchsorted(const Array& sorted, const Array& values, bool right) {
  if (sorted.rank() != 1)
    fail(ErrorKind::invalid_argument, "searchsorted: searches one dimension, not the shape {}", describe(sorted.shape));
  const DType common = result_type(std::array{sorted, values});
  const DType dtype = common == DType::float16 ? DType::float32 : common;
  return apply_exactly(Op::search, DType::int64,
                       {as_contiguous(astype(sorted, dtype)), astype(values, dtype), sorted.size(), right});
}

Array unique_values(const Array& x) {
  const Array sorted = sort(x, std::nullopt, false);
  return compress(sorted, run_starts(sorted));
}

Arrays unique_all(const Array& x) {
  const Array order = argsort(x, std::nullopt, false);
  const Array sorted = gather_along(flatten(x), order, 0);
  const Array starts = run_starts(sorted);
  const Array places = nonzero(starts)[0];
  const Array inverse = empty(x.context(), order.shape, DType::int64);
  scatter(inverse, order, cumulative(Op::add, starts, 0) - 1, false);
  return {gather(sorted, places), gather_along(order, places, 0), reshape(inverse, x.shape),
          diff(places, 1, 0, std::nullopt, astype(x.size(), DType::int64))};
}

Array isin(const Array& x, const Array& members) {
  if (members.size() == 0) return full(x.context(), x.shape, false, DType::boolean);
  const Array sorted = sort(members, std::nullopt, false);
  return equal(x, gather(sorted, minimum(searchsorted(sorted, x, false), sorted.size() - 1) * sorted.strides[0]));
}

}  // namespace anywarp::array
