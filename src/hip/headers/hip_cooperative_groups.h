/* HIP's name for the header. */
#pragma once

#include <cooperative_groups.h>
