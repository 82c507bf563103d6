/// Compares an access with those that its cell remembers, and adds it to them.
#pragma once

#include "cpu/check/block.h"
#include "cpu/check/report/races.h"

namespace anywarp::cpu::check {

/// Whether two accesses race if nothing orders them.
constexpr bool conflict(Use a, Use b, Gap gap) {
  if (!writes(a) && !writes(b)) return false;
  return a == Use::read || b == Use::read || (gap >= Gap::blocks && (a == Use::block_atomic || b == Use::block_atomic));
}

/// `same_value` says that the memory holds already what is written.
[[gnu::always_inline]] inline void record_write(const Thread& thread, const Object& object, Cell& cell,
                                                const Access& access, bool same_value) {
  if (cell.write >= object.floor && thread.gap_to(cell.write) != Gap::none) [[unlikely]] {
    report_race(thread, object, access, cell.write, same_value);
  }
  for (const Stamp other : cell.others) {
    if (other >= object.floor && thread.gap_to(other) != Gap::none) [[unlikely]]
      report_race(thread, object, access, other, false);
  }
  cell = {thread.stamp(access.probe), {}};
}

[[gnu::always_inline]] inline void record_use(const Thread& thread, const Object& object, Cell& cell,
                                              const Access& access, Use use) {
  if (cell.write >= object.floor && thread.gap_to(cell.write) != Gap::none) [[unlikely]] {
    report_race(thread, object, access, cell.write, false);
  }
  // An earlier access is worth keeping by how far away it is, as one of it and this will then be at least that far from
  // any later access. One of another use is worth most, as it races with what this does not.
  constexpr int kOtherUse = 8;
  std::array<int, 2> worth{};
  for (const std::size_t i : {0, 1}) {
    const Stamp other = cell.others[i];
    if (other < object.floor) continue;
    const Gap gap = thread.gap_to(other);
    if (gap != Gap::none && conflict(use, use_of(other), gap)) [[unlikely]]
      report_race(thread, object, access, other, false);
    const bool covered = use_of(other) == use || use_of(other) == Use::strong_read;
    worth[i] = static_cast<int>(gap) + (covered ? 0 : kOtherUse);
  }
  // The older stays first.
  if (worth[1] > worth[0]) {
    if (worth[1] >= kOtherUse && worth[0] > 0 && use_of(cell.others[0]) == use) return;
    cell.others[0] = cell.others[1];
  } else if (worth[0] >= kOtherUse && worth[1] > 0 && use_of(cell.others[1]) == use) {
    return;  // Of two of one use, the one that is not this thread's tells more.
  }
  cell.others[1] = thread.stamp(access.probe) | static_cast<Stamp>(use);
}

}  // namespace anywarp::cpu::check
