#include "base/stopwatch.h"

namespace anywarp {

std::atomic<double>& compile_seconds() {
  static std::atomic<double> seconds = 0;
  return seconds;
}

}  // namespace anywarp
