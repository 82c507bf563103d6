/// What counted code and the profiler agree on. Nothing here needs LLVM.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "check/finding.h"

namespace anywarp::cpu::profile {

struct Site {
  enum class Kind : std::uint8_t {
    block,  ///< The start of a basic block, where a warp's lanes meet.
    work,   ///< What one line adds to a block. It is not called.
    branch,
    load,
    store,
    atomic,
  };

  Kind kind = Kind::block;
  SourcePlace place;
  std::uint32_t bytes = 0;  ///< Of each lane's access, as a GPU would make it.
  std::string noun;
  std::uint32_t block = 0;  ///< The site that `work` belongs to.
  std::uint32_t instructions = 0, float32 = 0, float64 = 0, divisions = 0, barriers = 0;
};

std::string write_sites(const std::vector<Site>& sites);
std::vector<Site> read_sites(std::string_view text);

/// Each takes a site's number and the lanes that are there together, and the last two a condition or an address.
constexpr const char *kBlockService = "__aw_count.block", *kBranchService = "__aw_count.branch",
                     *kAccessService = "__aw_count.access";

}  // namespace anywarp::cpu::profile
