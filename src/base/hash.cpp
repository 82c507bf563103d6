#include "base/hash.h"

#define XXH_INLINE_ALL
#include <fmt/format.h>
#include <xxhash.h>

namespace anywarp {

std::string digest(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.empty() ? "" : bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::string digest_all(const std::vector<std::string>& texts) {
  std::string digests;
  for (const std::string& text : texts) digests += digest(text);
  return digest(digests);
}

}  // namespace anywarp
