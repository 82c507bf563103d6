/// The product of two sparse matrices.
#pragma once

#include "sparse/matrix.h"

namespace anywarp::sparse {

/// These two take matrices with the same types. The pattern's index type is wider if it must be.
SharedPattern product_pattern(const Pattern& a, const Pattern& b);
Matrix product_in(const SharedPattern& pattern, const Matrix& a, const Matrix& b);

/// Takes any types, and drops the result's zeros.
Matrix multiply(const Matrix& a, const Matrix& b);

}  // namespace anywarp::sparse
