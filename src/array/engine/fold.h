/// Reductions and scans, each fused with the expression that it reads. `op` is add, multiply, minimum or maximum, and
/// the result has the type of `x`, which is not float16.
#pragma once

#include "array/array.h"
#include "array/operation.h"

namespace anywarp::array {

/// `axes` are resolved, and stay in the result with extent 1.
Array reduce(Op op, const Array& x, const Shape& axes);

/// Each element combined with all before it along `axis`, which is resolved.
Array scan(Op op, const Array& x, Size axis);

}  // namespace anywarp::array
