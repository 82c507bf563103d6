#pragma once

#include "array/array.h"

namespace anywarp::array {

enum class Transform : std::uint8_t { forward, backward, from_real, to_real };

/// A platform's own BLAS, LAPACK and FFT. Arrays are not empty, may be stacks of matrices with equal leading axes, and
/// are float32, float64 or complex. Results have NumPy's form. A matrix that will not do throws `linear_algebra`.
class DenseLibrary {
 public:
  virtual ~DenseLibrary() = default;

  /// Takes float16 too.
  virtual Array matmul(const Array& a, const Array& b) = 0;
  virtual Array solve(const Array& a, const Array& b) = 0;
  virtual Arrays slogdet(const Array& a) = 0;
  virtual Array cholesky(const Array& a) = 0;
  virtual Arrays qr(const Array& a, bool complete) = 0;
  /// Without `vectors`, these three return only the values. `eig` is given a complex matrix.
  virtual Arrays svd(const Array& a, bool vectors, bool full) = 0;
  virtual Arrays eigh(const Array& a, bool vectors) = 0;
  virtual Arrays eig(const Array& a, bool vectors) = 0;
  /// Unscaled, over the last axes, one to three of them, whose `lengths` are the signal's. Real ones have one axis.
  virtual Array fft(const Array& x, const Shape& lengths, Transform transform) = 0;
};

bool has_dense_library(const Context& context);
DenseLibrary& dense_library(Context& context);

/// The host's library comes from whoever embeds the core: the Python package gives NumPy's.
void set_host_library(DenseLibrary& library);

}  // namespace anywarp::array
