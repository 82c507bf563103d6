#include "sparse/product.h"

#include <algorithm>

#include "array/creation.h"
#include "array/elementwise.h"
#include "array/joining.h"
#include "array/sorting.h"
#include "array/statistics.h"
#include "array/views.h"
#include "base/fail.h"

namespace anywarp::sparse {
namespace {

constexpr Size kPieceLength = 512;
/// A lane loads this many entries at once, and an average row should need that only once.
constexpr Size kDepth = 4;

RowWork plan_rows(const Pattern& pattern, bool has_groups) {
  RowWork work;
  if (has_groups) {
    while (work.group_bits < 5 && pattern.size() > (kDepth << work.group_bits) * pattern.height) ++work.group_bits;
  }
  work.longest = has_groups ? std::max<Size>(32, 2 * kDepth << work.group_bits) : 1 << 16;
  if (pattern.size() <= work.longest || whole(max(lengths_from(pattern.starts))) <= work.longest) return work;
  const Array lengths = lengths_from(pattern.starts);
  const Array firsts = starts_from(
      where(lengths > work.longest, floor_divide(lengths + (kPieceLength - 1), kPieceLength), 0), pattern.index());
  const Array rows = runs_from(firsts, last_of(firsts));
  const Array begins = at(pattern.starts, rows) +
                       ((numbers(pattern.context(), rows.size(), pattern.index()) - at(firsts, rows)) * kPieceLength);
  work.first_pieces = firsts;
  const Array ends = minimum(begins + kPieceLength, at(pattern.starts, rows + 1));
  // Pieces that run together then read the same part of the vector.
  const Array order =
      astype(argsort(at(pattern.columns, begins + floor_divide(ends - begins, 2)), 0, false), pattern.index());
  work.pieces = as_contiguous(stack({at(begins, order), at(ends, order), order}, 1));
  return work;
}

}  // namespace

Rows::Rows(Matrix given)
    : matrix(std::move(given)), kernels(matrix.context(), "product", matrix.dtype(), matrix.pattern->index()) {
  if (!matrix.pattern->row_work)
    matrix.pattern->row_work = std::make_shared<RowWork>(plan_rows(*matrix.pattern, kernels.has_groups()));
  work_ = matrix.pattern->row_work;
  const OptionalArray& pieces = work_->pieces;
  if (pieces) piece_sums_ = empty(matrix.context(), {pieces->shape[0]}, matrix.dtype());
}

Size Rows::run(const Kernels& own, const char* name, const Array& x, Words words, Words more) const {
  const Pattern& pattern = *matrix.pattern;
  if (work_->pieces)
    kernels.spread("sum_pieces", piece_sums_.size(), 5,
                   {work_->pieces, pattern.columns, matrix.values, x, Out{piece_sums_}});
  return own.spread(name, pattern.height, work_->group_bits,
                    {work_->group_bits, work_->longest, pattern.starts, pattern.columns, matrix.values,
                     work_->first_pieces, work_->pieces ? Word(piece_sums_) : Word(), x},
                    words, more);
}

Array multiply(const Matrix& matrix, const Array& x) {
  if (x.rank() < 1 || x.rank() > 2 || x.shape[0] != matrix.width())
    fail(ErrorKind::invalid_argument, "matmul: a matrix of the shape ({}, {}) cannot multiply the shape {}",
         matrix.height(), matrix.width(), describe(x.shape));
  Context& context = common_context(std::array{matrix.values, x});
  const DType promoted = promote(matrix.dtype(), x.dtype);
  const DType result = promoted == DType::float16 ? DType::float32 : promoted;
  const DType dtype = working_type(result);
  Shape shape = x.shape;
  shape[0] = matrix.height();
  const Rows rows(converted(matrix, dtype, matrix.pattern->index()));
  const Array own = as_contiguous(astype(x, dtype));
  const Array y = empty(context, shape, dtype);
  if (x.rank() == 1 || x.shape[1] == 1) {
    rows.multiply(own, y);
  } else {
    rows.kernels.each("multiply_dense", y.size(),
                      {matrix.pattern->starts, matrix.pattern->columns, rows.matrix.values, x.shape[1], own, Out{y}});
  }
  return astype(y, result);
}

}  // namespace anywarp::sparse
