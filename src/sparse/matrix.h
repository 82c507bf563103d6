/// Sparse matrices in compressed rows. Columns are always sorted within a row, and none is repeated.
#pragma once

#include <memory>

#include "sparse/indices.h"

namespace anywarp::sparse {

class Assembly;
struct RowWork;

/// Where the entries are. It never changes, so matrices share it, and it keeps what has been worked out from it.
struct Pattern {
  Pattern(Size height, Size width, Array starts, Array columns);

  [[nodiscard]] Size size() const { return columns.size(); }
  [[nodiscard]] DType index() const { return columns.dtype; }
  [[nodiscard]] Context& context() const { return starts.context(); }
  /// Each entry's row.
  [[nodiscard]] Array rows() const { return runs_from(starts, size()); }
  /// The number of each wanted entry, or -1. The indices have one shape, and are in range.
  [[nodiscard]] Array locate(const Array& wanted_rows, const Array& wanted_columns) const;

  const Size height, width;
  const Array starts, columns;
  mutable std::shared_ptr<const Assembly> transposition;
  mutable std::shared_ptr<const RowWork> row_work;
};

using SharedPattern = std::shared_ptr<const Pattern>;

struct Matrix {
  [[nodiscard]] Size height() const { return pattern->height; }
  [[nodiscard]] Size width() const { return pattern->width; }
  [[nodiscard]] DType dtype() const { return values.dtype; }
  [[nodiscard]] Context& context() const { return pattern->context(); }
  /// The same pattern with other values. Throws unless there is one for each entry.
  [[nodiscard]] Matrix with(const Array& other) const;

  SharedPattern pattern;
  Array values;
};

/// Entries in any order. Those at one place add up.
struct Triplets {
  Size height, width;
  Array rows, columns, values;
};

/// Checks all three arrays. They are shared if they already have the form, and otherwise sorted and summed.
Matrix from_compressed(Size height, Size width, const Array& starts, const Array& columns, const Array& values);
Matrix from_dense(const Array& dense);
Array to_dense(const Matrix& matrix);
Triplets to_triplets(const Matrix& matrix);
/// Shares what already has the right type.
Matrix converted(const Matrix& matrix, DType value, DType index);
/// With `remember`, the pattern keeps the order of its transpose, which makes the next time a single pass.
Matrix transposed(const Matrix& matrix, bool remember = true);
/// Only the entries where `mask` is true.
Matrix filtered(const Matrix& matrix, const Array& mask);
bool same_pattern(const Pattern& a, const Pattern& b);

/// Throw unless a matrix can have these.
void check_extents(Size height, Size width);
void check_values(const Array& values, Size count, const Context& context);
void need_square(std::string_view operation, Size height, Size width);

}  // namespace anywarp::sparse
