#pragma once

#include "sparse/operator.h"

namespace anywarp::sparse {

/// The inverse of a matrix on a GPU, by NVIDIA's cuDSS 1. Throws `unavailable` if that is not installed, and
/// `linear_algebra` if its pivoting, which is chosen before the values are known, does not give an accurate solution.
std::shared_ptr<Operator> factorize_with_cudss(const Matrix& matrix);

}  // namespace anywarp::sparse
