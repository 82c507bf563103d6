/// Compares an access with those that its cell remembers, and adds it to them.
#pragma once

#include "cpu/check/block.h"

namespace anywarp::cpu::check {

/// `same_value` says that the memory holds already what is written.
void record_write(const Thread& thread, const Object& object, const Cell& cell, const Access& access, bool same_value);
void record_use(const Thread& thread, const Object& object, const Cell& cell, const Access& access, Use use);

/// These two do the same in the usual cases, where a few comparisons show that there is no race. Otherwise they do
/// nothing, and return false.
[[gnu::always_inline]] inline bool record_write_quickly(const Thread& thread, const Object& object, const Cell& cell,
                                                        const Probe& probe) {
  const Stamp own = thread.stamp(probe);
  const auto is_before = [&](Stamp other) { return other < object.floor || (other ^ own) >> kThreadShift == 0; };
  if (!is_before(cell.write) || !is_before(cell.older) || !is_before(cell.newer)) return false;
  cell.write = own;
  if (cell.older | cell.newer) cell.older = cell.newer = 0;
  return true;
}

[[gnu::always_inline]] inline bool record_use_quickly(const Thread& thread, const Object& object, const Cell& cell,
                                                      const Probe& probe, Use use) {
  const Block& block = *thread.block;
  const Stamp own = thread.stamp(probe) | static_cast<Stamp>(use);
  if (cell.write >= object.floor && (cell.write ^ own) >> kThreadShift != 0) return false;
  constexpr Stamp kUnknown = UINT64_MAX;
  const auto distance = [&](Stamp other) {
    if (other < object.floor) return Stamp{0};
    if (use_of(other) != use) return kUnknown;
    // Since the last tick no threads have met, so their numbers tell how far apart they are.
    if (other >= block.now) return (other ^ own) >> kThreadShift;
    return other < block.started && other >= block.launched && !block.has_beliefs ? kTick : kUnknown;
  };
  const Stamp older = distance(cell.older);
  const Stamp newer = distance(cell.newer);
  if ((older | newer) == kUnknown) return false;
  if (newer > older) cell.older = cell.newer;
  cell.newer = own;
  return true;
}

}  // namespace anywarp::cpu::check
