#pragma once

#include <vector>

#include "cpu/profile/tally.h"
#include "cpu/runtime/grid_run.h"

namespace anywarp::cpu::profile {

/// Runs counted code for blocks from all over the grid, until they are all done or the effort is spent. The blocks must
/// not wait for each other.
class Sampler {
 public:
  /// Each block that has run is added to `done`.
  Sampler(GridRun& run, Tally& tally, std::uint64_t effort, std::vector<std::uint64_t>& done);

  /// It may be abandoned.
  void work();

 private:
  GridRun& run_;
  Tally& tally_;
  std::uint64_t effort_;
  std::vector<std::uint64_t>& done_;
  std::unique_ptr<ResidentBlock> block_;
};

}  // namespace anywarp::cpu::profile
