/// CUDA's arrays, which here are plain device memory with no room between the rows.
#pragma once

#include "cudart/copies.h"
#include "cudart/handles.h"

namespace anywarp::cudart {

struct Array {
  std::byte* start;  ///< As kernels see it.
  cudaChannelFormatDesc format;
  cudaExtent size;  ///< An axis that it lacks has zero.
  unsigned flags;
};

using ArrayHandles = Handles<cudaArray_const_t, Array>;

/// Throws if no texture can have the format.
size_t texel_bytes(const cudaChannelFormatDesc& format);

Copy describe_copy(const cudaMemcpy3DParms* what);

}  // namespace anywarp::cudart
