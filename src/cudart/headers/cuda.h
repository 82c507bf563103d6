/* Many programs include this and use only the runtime API. The CPU device has no driver API. */
#pragma once

#include <stdint.h>
#include <stdlib.h>

#define CUDA_VERSION 13000
