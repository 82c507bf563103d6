/* HIP's name for the header. */
#pragma once

#include <cuda_fp16.h>
