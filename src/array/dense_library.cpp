#include "array/dense_library.h"

#include "array/engine/context.h"
#include "array/nvidia/library.h"
#include "base/fail.h"

namespace anywarp::array {
namespace {

DenseLibrary* host_library = nullptr;

}  // namespace

bool has_dense_library(const Context& context) { return context.info.platform != Platform::opencl; }

DenseLibrary& dense_library(Context& context) {
  if (!has_dense_library(context))
    fail(ErrorKind::unsupported, "{} has no dense factorisations or FFTs; move the array with to_device",
         context.info.id);
  if (context.info.platform == Platform::cuda) return nvidia::Library::instance();
  if (!host_library)
    fail(ErrorKind::unavailable, "no BLAS, LAPACK or FFT library has been set for {}", context.info.id);
  return *host_library;
}

void set_host_library(DenseLibrary& library) { host_library = &library; }

}  // namespace anywarp::array
