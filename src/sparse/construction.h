/// Matrices made of others, or of diagonals.
#pragma once

#include <vector>

#include "sparse/matrix.h"

namespace anywarp::sparse {

/// Where diagonal `offset` of a shape lies; it is above the main one if `offset` is positive.
struct Diagonal {
  Diagonal(Size height, Size width, Size offset);

  [[nodiscard]] Array rows(Context& context) const;
  [[nodiscard]] Array columns(Context& context) const;

  Size first_row, first_column, length;
};

/// Each diagonal is one number, or at least as long as its place. Zeros are not stored.
Matrix from_diagonals(const Arrays& diagonals, const Shape& offsets, Size height, Size width, DType dtype);
Matrix kron(const Matrix& a, const Matrix& b);

struct PlacedMatrix {
  Matrix matrix;
  Size top, left;
};

/// The sum of the parts, each at its place. There is at least one.
Matrix from_parts(const std::vector<PlacedMatrix>& parts, Size height, Size width);

/// These two drop the zeros of their results.
Matrix add(const Matrix& a, const Matrix& b, bool subtracts);
Matrix multiply_entries(const Matrix& a, const Matrix& b);

Matrix without_zeros(const Matrix& matrix);

}  // namespace anywarp::sparse
