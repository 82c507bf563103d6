/// The threads of a running block, and which accesses each of them comes after by CUDA's rules.
#pragma once

#include <array>
#include <deque>
#include <vector>

#include "cpu/check/knowledge.h"
#include "cpu/check/probe.h"
#include "cpu/scalar/scalar_block.h"

namespace anywarp::cpu::check {

class Block;
class Grid;

/// What fences and strong accesses have told a thread. Each pair is for the scope of a block, and then of the device.
struct Beliefs {
  Knowledge known;                    ///< The accesses that it comes after.
  std::array<Knowledge, 2> seen;      ///< What its next fence will add to those.
  std::array<Knowledge, 2> released;  ///< What its strong writes pass on, as of its last fence.

  void merge(const Beliefs& other);
};

struct Warp {
  Stamp synced = 0;  ///< The last `__syncwarp` of all lanes.
  /// After one of some lanes: for each lane, the time up to which it comes after each other.
  std::vector<std::array<Stamp, kWarpSize>> lanes;
};

struct Thread {
  /// A call's local variables.
  struct Frame {
    std::uintptr_t begin;
    const Site* site;
  };

  /// `none` if this thread's next access comes after `earlier`, which is no older than its object's floor.
  [[nodiscard]] Gap gap_to(Stamp earlier) const;
  [[nodiscard]] Stamp stamp(const Probe& probe) const;

  void fence(bool device_wide);
  /// For a strong access.
  void observe(std::uintptr_t address);
  /// For a strong write. An atomic operation carries on what earlier writes passed on, and a store does not.
  void publish(std::uintptr_t address, bool carries_on) const;

  /// Its last barrier, warp operation or poll. It comes first, where checked code stores a barrier's.
  Probe* waits_at = nullptr;
  Block* block = nullptr;
  Warp* warp = nullptr;
  unsigned index = 0;
  bool ended = false;
  bool derailed = false;  ///< It has computed a wrong number, which was reported, and may now go anywhere.
  std::uintptr_t stack_top = 0;
  std::vector<Frame> frames;
  Beliefs beliefs;

  std::uint32_t members = 0, source = 0;
  Shadow offered = 0, received = 0;
};

class Block final : public BlockWatcher {
 public:
  Block(Grid& grid, const Context& context);

  void start(std::uint64_t block);
  /// Call whenever another block has run meanwhile.
  void resume();
  /// Whether the access is this block's, when it is neither older than the block nor newer than its resumption.
  [[nodiscard]] bool made(Stamp access) const;
  /// Whether `knowledge` covers an access of this launch.
  [[nodiscard]] bool covers(const Knowledge& knowledge, Stamp access) const;
  [[nodiscard]] Gap gap_to_earlier_launch(Stamp access) const;
  /// Null if `pointer` belongs to no shared variable.
  Object* find_shared(std::uintptr_t pointer, std::size_t slack = 0);

  void barrier_met() override;
  void warp_met(unsigned warp, std::uint32_t lanes) override;

  Grid& grid;
  std::uint64_t number = 0;
  Stamp launched, started = 0, resumed = 0, barrier = 0, now = 0;
  bool has_beliefs = false;  ///< False as long as all of its own and its threads' are empty.
  Beliefs beliefs;           ///< What its threads had at the last barrier.
  std::vector<Thread> threads;

 private:
  void sync_lanes(unsigned warp, std::uint32_t lanes, std::uint32_t members);

  std::vector<Warp> warps_;
  std::deque<Object> shared_;
};

inline Stamp Thread::stamp(const Probe& probe) const { return block->now | (Stamp{index} << kThreadShift) | probe.tag; }

inline Gap Thread::gap_to(Stamp earlier) const {
  Gap gap = Gap::blocks;
  if (earlier >= block->resumed || (earlier >= block->started && block->made(earlier))) {
    const unsigned other = thread_of(earlier);
    if (earlier < block->barrier || other == index) return Gap::none;
    gap = (other ^ index) < kWarpSize ? Gap::lanes : Gap::warps;
    if (gap == Gap::lanes && (earlier < warp->synced ||
                              (!warp->lanes.empty() && earlier < warp->lanes[index % kWarpSize][other % kWarpSize]))) {
      return Gap::none;
    }
  } else if (earlier < block->launched) {
    return block->gap_to_earlier_launch(earlier);
  }
  return block->has_beliefs && (block->covers(beliefs.known, earlier) || block->covers(block->beliefs.known, earlier))
             ? Gap::none
             : gap;
}

}  // namespace anywarp::cpu::check
