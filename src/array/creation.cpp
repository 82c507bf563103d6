#include "array/creation.h"

#include <algorithm>
#include <cmath>

#include "array/elementwise.h"
#include "array/engine/storage.h"
#include "array/views.h"
#include "base/fail.h"

namespace anywarp::array {
namespace {

/// Each position's column minus its row.
Array diagonal_numbers(Context& context, Size rows, Size columns) { return offsets(context, {rows, columns}, {-1, 1}); }

Array triangle(Op keeps, const Array& x, Size diagonal) {
  need_rank("a triangle", x, 1);
  const Array numbers = diagonal_numbers(x.context(), x.extent(x.rank() > 1 ? -2 : -1), x.extent(-1));
  return where(apply(keeps, {numbers, diagonal}), x, false);
}

}  // namespace

Array empty(Context& context, const Shape& shape, DType dtype) { return Storage::allocate(context, shape, dtype); }

Array full(Context& context, const Shape& shape, const Number& value, DType dtype) {
  value.check_fits(dtype);
  return Storage::constant(&context, shape, dtype, value);
}

Array iota(Context& context, const Shape& shape) { return Storage::indices(&context, shape); }

Array iota_along(const Array& x, Size axis) {
  Shape shape(x.rank(), 1);
  shape[resolve_axis(axis, x.rank())] = x.extent(axis);
  return iota(x.context(), shape);
}

Array offsets(Context& context, const Shape& shape, const Shape& strides, Size start) {
  Array result = iota(context, shape);
  result.strides = strides;
  result.offset = start;
  result.read_only = true;
  return result;
}

Array arange(Context& context, const Number& start, const Number& stop, const Number& step, OptionalDType dtype) {
  const Kind kind = std::max({start.kind, stop.kind, step.kind});
  if (kind == Kind::complex) fail(ErrorKind::wrong_type, "arange: takes real numbers");
  const double quotient = std::ceil((stop.value - start.value).real() / step.value.real());
  if (step.value == 0.0 || !(quotient < 0x1p62)) {
    fail(ErrorKind::invalid_argument, "arange: steps of {} do not lead from {} to {}", step.text(), start.text(),
         stop.text());
  }
  if (kind == Kind::real) {
    const Array steps = iota(context, {static_cast<Size>(std::max(quotient, 0.0))});
    // NumPy's step is the difference of the first two elements.
    return astype((steps * (start.value + step.value - start.value).real()) + start.value.real(),
                  dtype.value_or(DType::float64));
  }
  const Whole count =
      std::max<Whole>(0, (stop.whole - start.whole + step.whole - (step.whole > 0 ? 1 : -1)) / step.whole);
  const Array steps = iota(context, {static_cast<Size>(count)});
  if (count > 0) start.check_fits(dtype.value_or(start.default_dtype()));
  const DType type = dtype.value_or(start.default_dtype());
  if (start.whole == 0 && step.whole == 1) return astype(steps, type);
  const Array wrapped = (steps * static_cast<Size>(step.whole)) + static_cast<Size>(start.whole);
  return astype(astype(wrapped, start.default_dtype()), type);
}

Array linspace(Context& context, const Number& start, const Number& stop, Size count, bool endpoint,
               OptionalDType dtype) {
  const Array steps = iota(context, {count});
  const auto line = [&](double first, double last) {
    const auto parts = static_cast<double>(std::max<Size>(1, count - (endpoint ? 1 : 0)));
    const Array values = where(equal(steps, 0), first, (steps * ((last - first) / parts)) + first);
    return endpoint && count > 1 ? where(equal(steps, count - 1), last, values) : values;
  };
  Array values = line(start.value.real(), stop.value.real());
  if (std::max(start.kind, stop.kind) == Kind::complex)
    values = make_complex(values, line(start.value.imag(), stop.value.imag()));
  const DType type = dtype.value_or(values.dtype);
  return astype(is_integer(type) ? apply(Op::floor, {values}) : values, type);
}

Array eye(Context& context, Size rows, Size columns, Size diagonal, DType dtype) {
  return astype(equal(diagonal_numbers(context, rows, columns), diagonal), dtype);
}

Array tril(const Array& x, Size diagonal) { return triangle(Op::less_equal, x, diagonal); }
Array triu(const Array& x, Size diagonal) { return triangle(Op::greater_equal, x, diagonal); }

}  // namespace anywarp::array
