/// Between CUDA's spellings and HIP's. Comments, literals and the layout stay as they are.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace anywarp::hip {

/// Whether it includes HIP's runtime, or has kernels and uses HIP's names.
bool is_hip_source(std::string_view source);

struct Remark {
  unsigned line;
  std::string text;
};

struct Translation {
  std::string source;
  std::vector<Remark> remarks;  ///< What has no twin, and what assumes the size of a warp.
};

Translation translate(std::string_view source, bool to_hip);

}  // namespace anywarp::hip
