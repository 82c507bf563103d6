#include "cpu/check/report/races.h"

#include <algorithm>

#include <fmt/format.h>

#include "cpu/check/grid.h"
#include "cpu/check/report/wording.h"

namespace anywarp::cpu::check {
namespace {

bool wrote(const Site& site) { return site.role != Site::Role::load; }

/// Whether the thread has read the flag that hands the access over, and lacks only its fence.
bool lacks_fence(const Beliefs& beliefs, const Block& block, Stamp earlier) {
  return std::ranges::any_of(beliefs.seen, [&](const Knowledge& seen) { return block.covers(seen, earlier); });
}

std::string help_for(const Thread& thread, const Site& own, const Site& other, Stamp earlier) {
  const Block& block = *thread.block;
  const Gap gap = thread.gap_to(earlier);
  const auto [first, last] = std::minmax(own.place.line, other.place.line);
  if (own.is_atomic && other.is_atomic)
    return "an atomic that ends in _block is one only within its block: drop that ending";
  if (lacks_fence(thread.beliefs, block, earlier) || lacks_fence(block.beliefs, block, earlier)) {
    return "call __threadfence() after reading the flag or taking the lock, before this access";
  }
  if (gap == Gap::blocks && block.grid.has_block_fences)
    return "__threadfence_block() orders nothing between blocks: use __threadfence() on both sides";
  if (own.place == other.place && own.role != other.role)
    return "let threads update a shared element with an atomic function, such as atomicAdd";
  if (own.place == other.place) return "give each thread an element of its own, or let only one of them write";
  if (gap == Gap::blocks) {
    return "blocks run in any order, and __syncthreads() holds only one: write to a second array, use atomics or a "
           "second launch; or hand over by a flag, with __threadfence() on both sides";
  }
  const char* barrier = gap == Gap::lanes && own.is_volatile ? "__syncwarp()" : "__syncthreads()";
  if (first == last)
    return fmt::format(
        "if threads update one element, use an atomic function; otherwise read into a variable, call {}, and then "
        "write",
        barrier);
  return fmt::format("call {} between lines {} and {}{}", barrier, first, last,
                     block.barrier > block.started ? "; in a loop, on the way round too" : "");
}

Log::Entry describe_between_streams(const Thread& thread, const Object& object, const Access& access, Stamp earlier,
                                    const Site* other, bool other_wrote) {
  const Site& own = *access.probe.site;
  const StreamOrder& order = thread.block->grid.session.order;
  Log::Entry entry =
      entry_at(thread, own, "missing-sync", fmt::format("{} is {}", name_element(object, access), name_deed(own)),
               kOrderStreams, fmt::format("{} by", name_deed(own)));
  add_unordered(entry, object, *order.unordered(earlier), other, other_wrote);
  entry.finding.locations.push_back({place_of(order.current()->site), "launched here"});
  return entry;
}

}  // namespace

void report_race(const Thread& thread, const Object& object, const Access& access, Stamp earlier, bool same_value) {
  static const Site& unknown = *new Site{.role = Site::Role::store};
  const Block& block = *thread.block;
  Grid& grid = block.grid;
  if (grid.disordered || thread.derailed) return;
  const Site& own = *access.probe.site;
  const Site& other = grid.session.site(earlier) ? *grid.session.site(earlier) : unknown;
  if (earlier < grid.launched) {
    grid.session.log.add({"streams", &own, &other}, [&] {
      return describe_between_streams(thread, object, access, earlier, &other, wrote(other));
    });
    return;
  }
  // One thread draws the last ticket, and tells its block at a barrier. That is common, and works on today's GPUs.
  const bool customary = !same_value && lacks_fence(block.beliefs, block, earlier) && !grid.has_block_fences;
  grid.session.log.add(
      {same_value  ? "same value"
       : customary ? "no fence"
                   : "race",
       &own, &other},
      [&] {
        const std::string element = name_element(object, access);
        Log::Entry entry = entry_at(
            thread, own, "data-race",
            same_value ? fmt::format("several threads store the same value in {}", element)
            : own.is_atomic && other.is_atomic
                ? fmt::format("{} is updated by several blocks, with an atomic whose scope is one block", element)
                : fmt::format("{} is {} while another thread may still be {} it", element, name_deed(own),
                              wrote(other) ? "writing" : "reading"),
            same_value ? "that does no harm while the values are equal; let one thread store it"
                       : help_for(thread, own, other, earlier),
            fmt::format("{} by", name_deed(own)));
        entry.finding.is_error = !same_value && !customary;
        entry.finding.locations.insert(
            entry.finding.locations.begin() + 1,
            {other.place,
             fmt::format("{} by {}", name_deed(other), name_thread(grid, thread_of(earlier), grid.block_at(earlier)))});
        entry.ties.push_back(line_tie(other.place));
        entry.subject = subject_of(object);
        entry.ties.push_back(grid.name + entry.subject);
        return entry;
      });
}

void report_unordered_transfer(const Thread& thread, const Object& object, const Access& access,
                               const Transfer& transfer) {
  Session& session = thread.block->grid.session;
  session.log.add({"transfer", &access.probe, session.order.unordered(transfer.time)->site}, [&] {
    return describe_between_streams(thread, object, access, transfer.time, nullptr, transfer.writes);
  });
}

void add_unordered(Log::Entry& entry, const Region& region, const StreamOrder::Operation& earlier, const Site* site,
                   bool wrote) {
  Finding& finding = entry.finding;
  finding.message += fmt::format(" while {} may still be {} it", earlier.name, wrote ? "writing" : "reading");
  if (site) finding.locations.push_back({site->place, fmt::format("{} by {}", name_deed(*site), earlier.name)});
  finding.locations.push_back({place_of(earlier.site), "started here, and not waited for"});
  entry.ties.push_back(line_tie(place_of(earlier.site)));
  entry.subject = subject_of(region);
}

}  // namespace anywarp::cpu::check
