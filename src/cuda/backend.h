#pragma once

#include "device/backend.h"

namespace anywarp::cuda {

Backend& backend();

}  // namespace anywarp::cuda
