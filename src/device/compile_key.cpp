#include "device/compile_key.h"

#include "base/hash.h"
#include "base/installation.h"

namespace anywarp {

std::string compile_key(std::string_view source, const CompileOptions& options) {
  std::vector<std::string> parts{installation::identity(),
                                 std::string(source),
                                 options.file_name,
                                 options.standard,
                                 digest_all(options.names),
                                 digest_all(options.defines),
                                 digest_all(options.include_folders),
                                 digest_all(options.gpu_flags),
                                 options.fuse_multiply_add ? "fused" : "",
                                 options.hide_warnings ? "quiet" : "",
                                 options.device_launches ? "launches" : ""};
  for (const auto& [name, text] : options.headers) parts.insert(parts.end(), {name, text});
  return digest_all(parts);
}

}  // namespace anywarp
