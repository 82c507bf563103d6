/// Each host thread has a current device.
#pragma once

namespace anywarp::cudart {

int current_device();
/// Throws `cudaErrorInvalidDevice` unless there is one of that number.
void check_device(int device);

}  // namespace anywarp::cudart
