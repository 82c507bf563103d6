/// The scalar engine's scheduler: one fiber for each thread of a block.
///
/// A warp's lanes run one at a time, each to its next stop. Then those that are furthest behind go on together, which
/// is what makes lanes reconverge. A lane that polls stands back until all others have had their turn.
#pragma once

#include <cstdint>
#include <memory>

#include "cpu/runtime/grid_run.h"

namespace anywarp::cpu {

/// Is told when threads have met, before any of them goes on.
class BlockWatcher {
 public:
  virtual ~BlockWatcher() = default;
  virtual void barrier_met() = 0;
  /// At a shuffle or a ballot.
  virtual void warp_met(unsigned warp, std::uint32_t lanes) = 0;
};

std::unique_ptr<ResidentBlock> make_scalar_block(GridRun& run, BlockMemory& memory, BlockWatcher* watcher = nullptr);

/// The size of each fiber's stack.
std::size_t stack_bytes_of(const KernelFacts& facts);

/// Runs a block whose threads never meet, and so need no fibers.
void run_threads_in_turn(const GridRun& run, Context& context);

// The stops, for generated code. `point` numbers them in the order in which a warp comes to them.
void scalar_meet(std::uint32_t point);
void scalar_spin(std::uint32_t point);
std::uint32_t scalar_barrier(std::uint32_t vote);
std::uint32_t scalar_shuffle(std::uint32_t members, std::uint32_t value, std::uint32_t source, std::uint32_t point);
std::uint32_t scalar_ballot(std::uint32_t members, std::uint32_t vote, std::uint32_t point);
std::uint32_t scalar_active_mask(std::uint32_t point);

}  // namespace anywarp::cpu
