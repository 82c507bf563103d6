/* HIP's runtime API, as CUDA's under other names. */
#pragma once

#ifndef __HIP_PLATFORM_NVIDIA__
#define __HIP_PLATFORM_NVIDIA__
#endif

#ifndef ANYWARP_MODULE
#include <cuda_runtime.h>

#include "names.h"

typedef struct cudaDeviceProp cudaDeviceProp;

/* CUDA 13 has changed how these two name a device. */
#if CUDART_VERSION >= 13000
static inline struct cudaMemLocation __hipLocation(int device) {
  struct cudaMemLocation place;
  place.type = device == cudaCpuDeviceId ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice;
  place.id = device;
  return place;
}
#define __HIP_LOCATION(device) __hipLocation(device)
#define __HIP_NO_FLAGS 0,
#else
#define __HIP_LOCATION(device) device
#define __HIP_NO_FLAGS
#endif

#ifdef __cplusplus
#define __HIP_DEFAULT_STREAM = 0
#else
#define __HIP_DEFAULT_STREAM
#endif

static inline cudaError_t hipMemPrefetchAsync(const void* memory, size_t bytes, int device,
                                              cudaStream_t stream __HIP_DEFAULT_STREAM) {
  return cudaMemPrefetchAsync(memory, bytes, __HIP_LOCATION(device), __HIP_NO_FLAGS stream);
}
static inline cudaError_t hipMemAdvise(const void* memory, size_t bytes, enum cudaMemoryAdvise advice, int device) {
  return cudaMemAdvise(memory, bytes, advice, __HIP_LOCATION(device));
}
#else
#include "names.h"
#endif

#define HIP_SYMBOL(name) name
