#include "cpu/check/races.h"

#include "cpu/check/grid.h"
#include "cpu/check/report/races.h"

namespace anywarp::cpu::check {
namespace {

/// Whether two accesses race if nothing orders them.
bool conflict(Use a, Use b, Gap gap) {
  if (!writes(a) && !writes(b)) return false;
  return a == Use::read || b == Use::read || (gap >= Gap::blocks && (a == Use::block_atomic || b == Use::block_atomic));
}

Gap gap_to(const Thread& thread, const Object& object, Stamp earlier) {
  return earlier < object.floor ? Gap::none : thread.gap_to(earlier);
}

/// The result of an atomic operation shows that those before it are done, so the counter may then be reset.
bool drew_last_ticket(const Thread& thread, const Object& object, Stamp last) {
  if (use_of(last) != Use::strong_write || gap_to(thread, object, last) != Gap::none) return false;
  const Site* site = thread.block->grid.session.site(last);
  return site && site->role == Site::Role::atomic && site->result_is_used;
}

}  // namespace

void record_write(const Thread& thread, const Object& object, const Cell& cell, const Access& access, bool same_value) {
  if (gap_to(thread, object, cell.write) != Gap::none) report_race(thread, object, access, cell.write, same_value);
  if (use_of(cell.older) == Use::strong_write && drew_last_ticket(thread, object, cell.newer)) cell.older = 0;
  cell.write = thread.stamp(access.probe);
  for (Stamp* other : {&cell.older, &cell.newer}) {
    if (gap_to(thread, object, *other) != Gap::none) report_race(thread, object, access, *other, false);
    if (*other != 0) *other = 0;
  }
}

void record_use(const Thread& thread, const Object& object, const Cell& cell, const Access& access, Use use) {
  if (gap_to(thread, object, cell.write) != Gap::none) report_race(thread, object, access, cell.write, false);
  // An earlier access is worth keeping by how far away it is, as one of it and this will then be at least that far from
  // any later access. One of another use is worth most, as it races with what this does not.
  constexpr int kOtherUse = 8;
  const auto worth = [&](Stamp other) {
    if (other < object.floor) return 0;
    const Gap gap = thread.gap_to(other);
    if (gap != Gap::none && conflict(use, use_of(other), gap)) report_race(thread, object, access, other, false);
    return static_cast<int>(gap) + (use_of(other) == use || use_of(other) == Use::strong_read ? 0 : kOtherUse);
  };
  const int older = worth(cell.older);
  const int newer = worth(cell.newer);
  // With room for only one of this use, another thread's tells more.
  if (std::max(older, newer) >= kOtherUse && std::min(older, newer) > 0 &&
      use_of(newer > older ? cell.older : cell.newer) == use)
    return;
  if (newer > older) cell.older = cell.newer;
  cell.newer = thread.stamp(access.probe) | static_cast<Stamp>(use);
}

}  // namespace anywarp::cpu::check
