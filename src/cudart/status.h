/// How calls of the runtime API fail: CUDA's codes, the last error, lasting faults, and the report at exit.
#pragma once

#include <cuda_runtime_api.h>
#include <fmt/format.h>

#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace anywarp::cudart {

class Failure : public std::runtime_error {
 public:
  Failure(cudaError_t code, const std::string& detail) : std::runtime_error(detail), code(code) {}
  cudaError_t code;
};

template <typename... Values>
void require(bool condition, cudaError_t code, fmt::format_string<Values...> format, Values&&... values) {
  if (!condition) throw Failure(code, fmt::format(format, std::forward<Values>(values)...));
}

/// The place that a result goes to.
template <typename T>
T& out(T* place) {
  require(place != nullptr, cudaErrorInvalidValue, "the pointer for the result is null");
  return *place;
}

template <typename T>
const T& in(const T* given) {
  require(given != nullptr, cudaErrorInvalidValue, "a pointer to what it needs is null");
  return *given;
}

/// Runs the body of the API function `name` and returns its status. After a kernel's fault it returns that instead.
cudaError_t call(std::string_view name, const std::function<void()>& body);
/// The same for functions that only describe the device, and so still work after a fault.
cudaError_t query(std::string_view name, const std::function<void()>& body);

/// Ends a wait: writes out what kernels printed, and throws if one faulted.
void settle();
/// The fault that a callback is told of.
cudaError_t pending_status();

/// Waits for all work, reports what the program has not noticed, and forgets any fault. `device` is the one that is
/// being reset, or `kNoDevice` at the end.
void wind_up(int device);

/// Runs a function of the program's in a stream, where it may not call the API.
void run_host_function(const std::function<void()>& function);

}  // namespace anywarp::cudart
