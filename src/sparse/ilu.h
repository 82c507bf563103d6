#pragma once

#include "sparse/operator.h"

namespace anywarp::sparse {

/// The incomplete LU factorisation that keeps the matrix's pattern. Throws, with the row, at a pivot of zero.
std::shared_ptr<Operator> ilu0(const Matrix& matrix);

}  // namespace anywarp::sparse
