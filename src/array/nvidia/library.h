/// cuBLAS, cuSOLVER and cuFFT, each loaded at its first use. Their matrices are in column-major order.
#pragma once

#include <map>

#include "array/dense_library.h"
#include "array/engine/context.h"
#include "base/fail.h"
#include "base/platform/shared_library.h"

namespace anywarp::array::nvidia {

class Library final : public DenseLibrary {
 public:
  static Library& instance();

  Array matmul(const Array& a, const Array& b) override;
  Array solve(const Array& a, const Array& b) override;
  Arrays slogdet(const Array& a) override;
  Array cholesky(const Array& a) override;
  Arrays qr(const Array& a, bool complete) override;
  Arrays svd(const Array& a, bool vectors, bool full) override;
  Arrays eigh(const Array& a, bool vectors) override;
  Arrays eig(const Array& a, bool vectors) override;
  Array fft(const Array& x, const Shape& lengths, Transform transform) override;
};

/// One of the libraries. Its functions are called by name, with arguments of exactly the types that they take.
class Api {
 public:
  /// `lag` is how far the library's major version is behind CUDA's.
  Api(const std::string& name, int lag);
  /// For one whose version does not follow CUDA's. `remedy` says how to install it.
  static Api by_version(const std::string& name, int major, std::string_view remedy);

  template <typename... Arguments>
  void call(Context& context, const std::string& name, Arguments... arguments) const {
    int (*function)(Arguments...) = nullptr;
    library_.bind(function, name.c_str());
    int status = 0;
    context.device.while_current([&] { status = function(arguments...); });
    if (status == 0) return;
    context.device.synchronize();  // An earlier kernel's fault is the better explanation.
    fail(ErrorKind::system, "{} failed with status {}", name, status);
  }

  /// The handle that `create` makes for a device, made once.
  void* handle(Context& context, const std::string& create);

 private:
  explicit Api(platform::SharedLibrary library) : library_(library) {}

  platform::SharedLibrary library_;
  std::map<std::pair<Context*, std::string>, void*> handles_;
};

/// CUDA's `cudaDataType`.
int type_code(DType dtype);
/// Of the first element, for a call on the current stream.
void* pointer(const Array& x, bool writes);
void* current_stream(Context& context);

}  // namespace anywarp::array::nvidia
