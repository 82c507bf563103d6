#include "cpu/check/grid.h"

#include <algorithm>

#include "cpu/check/report/meetings.h"
#include "cpu/runtime/launch.h"

namespace anywarp::cpu::check {

Grid::Grid(Session& session, GridRun& run, std::string name)
    : session(session), run(run), kernel(*run.code.probes), name(std::move(name)), lock_(session.mutex) {
  session.arm(run.code.probes);
  session.outcome = {};
  launched = session.tick();
  floor = std::min(launched, session.order.settled());
  if (session.order.current()) session.order.current()->name = this->name;
}

Grid::~Grid() {
  session.objects.forget_foreign();
  session.expects_undefined |= run.aborted || disordered;
  session.outcome.harmful |= run.aborted || disordered;
  if (spare_.empty()) spare_.swap(residents_);
  if (!spare_.empty()) session.spare_memory = std::move(spare_.front().memory);
}

void Grid::enter(Block& block) {
  running_block_ = &block;
  if (turns_.empty() || turns_.back().second != block.number) turns_.emplace_back(block.resumed, block.number);
}

std::uint64_t Grid::block_at(Stamp access) const {
  return std::prev(std::ranges::upper_bound(turns_, access, {}, &std::pair<Stamp, std::uint64_t>::first))->second;
}

void Grid::admit() {
  if (spare_.empty()) {
    Resident& made =
        spare_.emplace_back(session.spare_memory ? std::move(session.spare_memory) : std::make_unique<BlockMemory>());
    made.block = std::make_unique<Block>(*this, made.memory->context(run, 0));
    if (run.code.facts.needs_fibers) made.fibers = make_scalar_block(run, *made.memory, made.block.get());
  }
  residents_.splice(residents_.end(), spare_, spare_.begin());
  residents_.back().block->start(admitted_);
  if (residents_.back().fibers) residents_.back().fibers->start(admitted_);
  ++admitted_;
}

bool Grid::round_is_idle() {
  changed = polled = false;
  round_ = 0;
  for (auto next = residents_.begin(); next != residents_.end();) {
    const auto resident = next++;
    if (running_block_ != resident->block.get()) resident->block->resume();
    if (resident->fibers) {
      if (resident->fibers->advance() != ResidentBlock::Progress::finished) continue;
    } else {
      running.context = &(context_ = resident->memory->context(run, resident->block->number));
      run_threads_in_turn(run, context_);
    }
    spare_.splice(spare_.begin(), residents_, resident);
  }
  const bool repeats = std::ranges::count(recent_rounds_, round_) > 0;
  std::ranges::rotate(recent_rounds_, recent_rounds_.end() - 1);
  recent_rounds_.front() = round_;
  return polled && repeats && !changed;
}

/// More blocks are let in when those that run seem to wait for them, up to as many as a GPU would hold.
void Grid::work() {
  constexpr unsigned kIdleRoundsOfADeadlock = 16;
  constexpr unsigned kPatience = 4096;
  running.run = &run;
  const std::uint64_t total = run.shape.grid.count();
  const std::uint64_t room = most_resident_blocks(run.shape.block.count(), 0);
  for (unsigned idle = 0, rounds = 0; !run.aborted && (admitted_ < total || !residents_.empty());) {
    const std::uint64_t could_start = std::min(total - admitted_, room - residents_.size());
    if (could_start > 0 && (residents_.empty() || idle > 0 || rounds > kPatience)) {
      const std::uint64_t wanted = run.shape.cooperative ? total : std::max<std::size_t>(1, residents_.size());
      for (std::uint64_t left = std::min(wanted, could_start); left > 0; --left) admit();
      idle = rounds = 0;
    }
    idle = round_is_idle() ? idle + 1 : 0;
    ++rounds;
    if (idle < kIdleRoundsOfADeadlock) continue;
    report_deadlock(*residents_.front().block, residents_.size(), total - admitted_);
    run.aborted = true;
    if (session.give_up) session.give_up();
  }
}

}  // namespace anywarp::cpu::check
