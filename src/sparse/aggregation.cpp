#include "sparse/aggregation.h"

#include "array/creation.h"
#include "array/elementwise.h"
#include "array/statistics.h"
#include "sparse/assembly.h"

namespace anywarp::sparse {

Matrix smoothed_aggregation(const Smoother& level, double threshold) {
  constexpr Size kRoot = UINT32_MAX;
  const Matrix& a = level.rows.matrix;
  const Pattern& pattern = *a.pattern;
  Context& context = a.context();
  const Size size = a.height();
  const DType index = pattern.index();
  const Kernels kernels(context, "aggregation", a.dtype(), index);

  const Array scales = apply(Op::sqrt, {abs(level.inverse_diagonal)});
  const Words couplings{pattern.starts, pattern.columns, a.values, level.inverse_diagonal, scales};
  const Array strongest = empty(context, {size}, scales.dtype);
  const Array links = empty(context, {pattern.size()}, index);
  const Array keys = empty(context, {size}, DType::uint32);
  kernels.spread("find_strongest", size, 0, couplings, {Out{strongest}});
  kernels.spread("link", size, 0, couplings, {strongest, threshold, Out{links}, Out{keys}});

  const Array near = full(context, {size}, 1, DType::uint32);
  while (whole(any(not_equal(keys, 0) & not_equal(keys, kRoot)))) {
    for (int round = 0; round < 3; ++round) {
      kernels.each("spread_keys", size, {pattern.starts, links, keys, Out{near}});
      kernels.each("elect", size, {pattern.starts, links, near, Out{keys}});
    }
  }
  const Array earlier_roots = starts_from(equal(keys, kRoot), index);
  const Array aggregates = where(equal(keys, kRoot), part(earlier_roots, 0, size), -1);
  const Array nearest = empty(context, {size}, index);
  kernels.each("join", size, {pattern.starts, links, a.values, aggregates, Out{nearest}});
  kernels.each("join", size, {pattern.starts, links, a.values, nearest, Out{aggregates}});

  const Array rows = pattern.rows();
  const Array targets = empty(context, {pattern.size()}, index);
  const Array weights = empty(context, {pattern.size()}, a.dtype());
  kernels.each("smooth_aggregates", pattern.size(),
               {rows, pattern.columns, a.values, links, level.inverse_diagonal, aggregates, 4.0 / 3 / level.radius,
                Out{targets}, Out{weights}});
  return Assembly(size, last_of(earlier_roots), rows, targets, true).matrix(weights);
}

}  // namespace anywarp::sparse
