/* Programs ask here whether their MPI takes device pointers. Through the bridge, every MPI does. */
#pragma once

#if __has_include_next(<mpi-ext.h>)
#include_next <mpi-ext.h>
#endif

#undef MPIX_CUDA_AWARE_SUPPORT
#define MPIX_CUDA_AWARE_SUPPORT 1

#ifdef __cplusplus
extern "C"
#endif
    int MPIX_Query_cuda_support(void);
