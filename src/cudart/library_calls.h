/// What cuBLAS, cuFFT and cuRAND share: their work runs in a stream, on the host's view of device memory.
#pragma once

#include "cudart/copies.h"
#include "cudart/stream.h"

namespace anywarp::cudart {

/// Thrown for a status that a GPU returns too.
template <typename Status>
struct Refused : std::exception {
  explicit Refused(Status status) : status(status) {}
  Status status;
};

template <typename Status>
void demand(bool condition, Status status) {
  if (!condition) throw Refused<Status>(status);
}

/// Any other failure is the runtime's, which reports it as it does a kernel's fault, and gives `otherwise`.
template <typename Status>
Status library_call(const char* name, Status otherwise, const std::function<void()>& body) {
  std::optional<Status> refusal;
  const cudaError_t error = call(name, [&] {
    try {
      body();
    } catch (const Refused<Status>& refused) {
      refusal = refused.status;
    }
  });
  return error == cudaSuccess ? refusal.value_or(static_cast<Status>(0)) : otherwise;
}

template <typename T>
T* on_device(const char* role, T* pointer, size_t count) {
  return reinterpret_cast<T*>(device_bytes(role, static_cast<const void*>(pointer), count * sizeof(T)));
}

inline void submit_work(cudaStream_t stream, cpu::Task task) {
  Stream::from(stream)->submit(std::move(task), cudaGraphNodeTypeKernel);
}

}  // namespace anywarp::cudart
