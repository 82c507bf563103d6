#include "cpu/profile/sampler.h"

#include <numbers>
#include <numeric>

#include "cpu/scalar/scalar_block.h"

namespace anywarp::cpu::profile {

Sampler::Sampler(GridRun& run, Tally& tally, std::uint64_t effort, std::vector<std::uint64_t>& done)
    : run_(run), tally_(tally), effort_(effort), done_(done), block_(make_scalar_block(run, BlockMemory::own())) {}

void Sampler::work() {
  running.run = &run_;
  // Steps of the golden ratio spread any number of blocks evenly. The first is no edge of the grid.
  const std::uint64_t total = run_.shape.grid.count();
  auto step = static_cast<std::uint64_t>(static_cast<double>(total) / std::numbers::phi);
  while (std::gcd(step, total) != 1) ++step;
  for (std::uint64_t block = step % total; done_.size() < total && tally_.effort() < effort_ && !run_.aborted;
       block = (block + step) % total) {
    block_->start(block);
    block_->advance();
    done_.push_back(block);
  }
}

}  // namespace anywarp::cpu::profile
