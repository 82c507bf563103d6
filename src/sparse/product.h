/// A sparse matrix times dense vectors.
#pragma once

#include "sparse/matrix.h"

namespace anywarp::sparse {

/// How a pattern's rows are dealt to lanes.
struct RowWork {
  int group_bits = 0;  ///< A row has 2 to this power of them.
  Size longest = 0;    ///< Longer rows are cut into pieces.
  OptionalArray first_pieces, pieces;
};

/// Runs kernels over a matrix's rows: those that start with `ROWS`. Vectors are contiguous, have the matrix's type, and
/// `x` is never the result.
class Rows {
 public:
  explicit Rows(Matrix given);

  /// Returns the kernel's blocks.
  // NOLINTNEXTLINE(*-nodiscard)
  Size run(const Kernels& own, const char* name, const Array& x, Words words, Words more = {}) const;
  void multiply(const Array& x, const Array& y) const { run(kernels, "multiply", x, {Out{y}}); }
  /// y = b + A x, or b - A x.
  void multiply_and_add(const Array& x, const Array& b, bool subtracts, const Array& y) const {
    run(kernels, "multiply_and_add", x, {b, subtracts, Out{y}});
  }

  Matrix matrix;
  Kernels kernels;  ///< Those of product.cuh.

 private:
  std::shared_ptr<const RowWork> work_;
  Array piece_sums_;
};

/// `x` has one or two dimensions, and any type and strides.
Array multiply(const Matrix& matrix, const Array& x);

}  // namespace anywarp::sparse
