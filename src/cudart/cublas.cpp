// cuBLAS's handles and copies, and finding the host's BLAS.
#include <algorithm>

#include "base/fail.h"
#include "base/installation.h"
#include "base/platform/shared_library.h"
#include "cudart/blas_routines.h"

using namespace anywarp::cudart;

namespace {

using BlasHandles = Handles<cublasHandle_t, BlasContext>;

/// SciPy, which the Python package needs, brings OpenBLAS.
anywarp::platform::SharedLibrary open_blas() {
  std::vector<std::string> candidates;
  std::error_code absent;
  for (const auto& entry :
       std::filesystem::directory_iterator(anywarp::installation::packages_folder() / "scipy.libs", absent)) {
    if (entry.path().filename().string().starts_with("libscipy_openblas")) candidates.push_back(entry.path());
  }
  candidates.insert(candidates.end(), {"libopenblas.so.0", "libcblas.so.3", "libblas.so.3"});
  try {
    return anywarp::platform::SharedLibrary(candidates);
  } catch (const anywarp::Error& error) {
    anywarp::fail(anywarp::ErrorKind::unsupported,
                  "cuBLAS on the CPU device needs SciPy or OpenBLAS to be installed ({})", error.what());
  }
}

cublasStatus_t with(const char* name, cublasHandle_t handle, const std::function<void(BlasContext&)>& body) {
  return library_call(name, CUBLAS_STATUS_EXECUTION_FAILED, [&] {
    const std::shared_ptr<BlasContext> context = BlasHandles::all().find(handle);
    demand(context != nullptr, CUBLAS_STATUS_NOT_INITIALIZED);
    body(*context);
  });
}

cublasStatus_t transfer(const char* name, int rows, int columns, int bytes, const void* from, int from_lead, void* to,
                        int to_lead, cudaMemcpyKind kind) {
  return library_call(name, CUBLAS_STATUS_MAPPING_ERROR, [&] {
    demand(std::min(rows, columns) >= 0 && std::min({bytes, from_lead, to_lead}) > 0, CUBLAS_STATUS_INVALID_VALUE);
    const auto unit = static_cast<size_t>(bytes);
    run(Copy{{to, unit * to_lead}, {from, unit * from_lead}, {unit * rows, static_cast<size_t>(columns)}, kind},
        std::nullopt);
  });
}

}  // namespace

void* anywarp::cudart::find_cblas(std::string name, char letter) {
  static const platform::SharedLibrary library = open_blas();
  std::ranges::replace(name, '?', letter);
  void* found = library.find(("scipy_cblas_" + name).c_str());
  if (!found) found = library.find(("cblas_" + name).c_str());
  require(found != nullptr, cudaErrorNotSupported, "{} has no cblas_{}", library.path().string(), name);
  return found;
}

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  return library_call(__func__, CUBLAS_STATUS_NOT_INITIALIZED, [&] {
    find_cblas("?gemm", 's');
    out(handle) = BlasHandles::all().add(std::make_shared<BlasContext>());
  });
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  return with(__func__, handle, [&](BlasContext& /*own*/) {
    synchronize_device();
    BlasHandles::all().remove(handle);
  });
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  return with(__func__, handle, [&](BlasContext& own) { own.stream = stream; });
}

cublasStatus_t cublasGetStream(cublasHandle_t handle, cudaStream_t* stream) {
  return with(__func__, handle, [&](BlasContext& own) { out(stream) = own.stream; });
}

cublasStatus_t cublasSetPointerMode(cublasHandle_t handle, cublasPointerMode_t mode) {
  return with(__func__, handle, [&](BlasContext& own) { own.numbers_on_device = mode == CUBLAS_POINTER_MODE_DEVICE; });
}

/// A mode only allows less precision.
cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t /*mode*/) {
  return with(__func__, handle, [](BlasContext& /*own*/) {});
}

const char* cublasGetStatusName(cublasStatus_t status) {
  switch (status) {
#define ANYWARP_STATUS(name) \
  case CUBLAS_STATUS_##name: \
    return "CUBLAS_STATUS_" #name;
    ANYWARP_STATUS(SUCCESS)
    ANYWARP_STATUS(NOT_INITIALIZED)
    ANYWARP_STATUS(INVALID_VALUE)
    ANYWARP_STATUS(MAPPING_ERROR)
    ANYWARP_STATUS(EXECUTION_FAILED)
    default:
      return "a status that the CPU device never returns";
  }
}

const char* cublasGetStatusString(cublasStatus_t status) { return cublasGetStatusName(status); }

cublasStatus_t cublasSetVector(int n, int bytes, const void* from, int from_step, void* to, int to_step) {
  return transfer(__func__, 1, n, bytes, from, from_step, to, to_step, cudaMemcpyHostToDevice);
}

cublasStatus_t cublasGetVector(int n, int bytes, const void* from, int from_step, void* to, int to_step) {
  return transfer(__func__, 1, n, bytes, from, from_step, to, to_step, cudaMemcpyDeviceToHost);
}

cublasStatus_t cublasSetMatrix(int rows, int columns, int bytes, const void* from, int from_lead, void* to,
                               int to_lead) {
  return transfer(__func__, rows, columns, bytes, from, from_lead, to, to_lead, cudaMemcpyHostToDevice);
}

cublasStatus_t cublasGetMatrix(int rows, int columns, int bytes, const void* from, int from_lead, void* to,
                               int to_lead) {
  return transfer(__func__, rows, columns, bytes, from, from_lead, to, to_lead, cudaMemcpyDeviceToHost);
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define ANYWARP_BLAS_FUNCTION(name, routine, parameters, names)                                           \
  cublasStatus_t name(cublasHandle_t handle, ANYWARP_LIST parameters) {                                   \
    return with(__func__, handle, [&](BlasContext& own) { BlasRoutines<ANYWARP_T>(own).routine names; }); \
  }
// NOLINTEND(bugprone-macro-parentheses)
#include <anywarp/blas_types.def>
