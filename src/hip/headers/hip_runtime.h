/* HIP for the CPU device and for NVIDIA's GPUs, where a wavefront has 32 lanes. */
#pragma once

#include "hip_runtime_api.h"

/* Programs take these for granted. */
#include <assert.h>
#include <stdint.h>
#include <stdio.h>

#if defined(__CUDACC__) || defined(ANYWARP_MODULE)
#define __HIPCC__
#ifdef __CUDA_ARCH__
#define __HIP_DEVICE_COMPILE__ 1
#endif

#define HIP_KERNEL_NAME(...) __VA_ARGS__
#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];
#define hipLaunchKernelGGL(kernel, grid, block, shared_bytes, stream, ...) \
  kernel<<<(grid), (block), (shared_bytes), (stream)>>>(__VA_ARGS__)

/* HIP's warp operations take no mask, and are for the lanes that are there. Other headers use these names too, so
 * they are only renamed. */
#define __HIP_SHUFFLE(name)                                                      \
  template <typename T>                                                          \
  __device__ __forceinline__ T __hip_##name(T value, int lane, int width = 32) { \
    return __##name##_sync(__activemask(), value, lane, width);                  \
  }
__HIP_SHUFFLE(shfl)
__HIP_SHUFFLE(shfl_up)
__HIP_SHUFFLE(shfl_down)
__HIP_SHUFFLE(shfl_xor)
__device__ __forceinline__ unsigned long long __hip_ballot(int vote) { return __ballot_sync(__activemask(), vote); }
__device__ __forceinline__ int __hip_any(int vote) { return __any_sync(__activemask(), vote); }
__device__ __forceinline__ int __hip_all(int vote) { return __all_sync(__activemask(), vote); }
#define __shfl __hip_shfl
#define __shfl_up __hip_shfl_up
#define __shfl_down __hip_shfl_down
#define __shfl_xor __hip_shfl_xor
#define __ballot __hip_ballot
#define __any __hip_any
#define __all __hip_all
#endif
