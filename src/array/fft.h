#pragma once

#include "array/dense_library.h"

namespace anywarp::array {

/// NumPy's `fftn`, `ifftn`, `rfftn` or `irfftn`. A length of -1 keeps the input's. `norm` is "backward", "ortho" or
/// "forward".
Array fft(Array x, Transform transform, const Axes& lengths, const Axes& axes, std::string_view norm);

}  // namespace anywarp::array
