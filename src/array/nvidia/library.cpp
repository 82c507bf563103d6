#include "array/nvidia/library.h"

#include "array/engine/storage.h"
#include "base/platform/nvidia.h"
#include "cuda/driver.h"
#include "cuda/toolkits.h"

namespace anywarp::array::nvidia {
namespace {

platform::SharedLibrary open_library(const std::string& name, int lag) {
  std::vector<std::string> candidates;
  for (int major = cuda::driver().version / 1000; major >= 12; --major) {
    const std::vector<std::string> more =
        platform::toolkit_library_candidates(cuda::toolkit_folders(), name, major - lag);
    candidates.insert(candidates.end(), more.begin(), more.end());
  }
  try {
    return platform::SharedLibrary(candidates);
  } catch (const Error& error) {
    fail(ErrorKind::unavailable, "NVIDIA's {} was not found ({}); install a CUDA toolkit, or anywarp's extra cuda{}",
         name, error.what(), std::min(13, cuda::driver().version / 1000));
  }
}

}  // namespace

Library& Library::instance() {
  static Library& library = *new Library;
  return library;
}

Api::Api(const std::string& name, int lag) : library_(open_library(name, lag)) {}

Api Api::by_version(const std::string& name, int major, std::string_view remedy) {
  try {
    return Api(platform::SharedLibrary(platform::toolkit_library_candidates(cuda::toolkit_folders(), name, major)));
  } catch (const Error&) {
    fail(ErrorKind::unavailable, "NVIDIA's {} {} was not found ({})", name, major, remedy);
  }
}

void* Api::handle(Context& context, const std::string& create) {
  void*& made = handles_[{&context, create}];
  if (!made) call(context, create, &made);
  return made;
}

int type_code(DType dtype) {
  if (dtype == DType::float16) return 2;
  return (is_complex(dtype) ? 4 : 0) + (real_of(dtype) == DType::float64 ? 1 : 0);
}

void* pointer(const Array& x, bool writes) {
  prepare(x, writes);
  return reinterpret_cast<void*>(address_of(use(x, x.context().timeline(), writes)));
}

void* current_stream(Context& context) { return reinterpret_cast<void*>(context.timeline().stream->handle()); }

}  // namespace anywarp::array::nvidia
