#include "cpu/profile/tally.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "cpu/runtime/grid_run.h"
#include "cpu/runtime/machine.h"
#include "cpu/scalar/scalar_block.h"

namespace anywarp::cpu::profile {
namespace {

using Kind = Site::Kind;

constexpr std::uintptr_t kPageBytes = 128 * kSectorBytes;

thread_local Tally* current = nullptr;

unsigned own_lane() { return running.context->registers[kLane]; }

/// The lanes of a warp pass a site in order, so the last has the whole request before it.
bool is_last(unsigned lane, std::uint32_t lanes) { return lanes >> lane == 1; }

double real(std::uint64_t count) { return static_cast<double>(count); }

}  // namespace

void Tally::make_current() { current = this; }

void* Tally::find_service(std::string_view name) {
  if (name == kBlockService) return reinterpret_cast<void*>(on_block);
  if (name == kBranchService) return reinterpret_cast<void*>(on_branch);
  return name == kAccessService ? reinterpret_cast<void*>(on_access) : nullptr;
}

void Tally::on_block(std::uint32_t site, std::uint32_t lanes) {
  Tally& tally = *current;
  tally.effort_ += 2;
  ++tally.at_[site].lanes;
  tally.at_[site].warps += is_last(own_lane(), lanes);
}

void Tally::on_branch(std::uint32_t site, std::uint32_t lanes, std::uint32_t taken) {
  AtSite& at = current->at_[site];
  const unsigned lane = own_lane();
  at.taken |= taken << lane;
  if (!is_last(lane, lanes)) return;
  ++at.counts.branches;
  at.counts.divergent_branches += at.taken != 0 && at.taken != lanes;
  at.taken = 0;
}

void Tally::on_access(std::uint32_t site, std::uint32_t lanes, std::uintptr_t address) {
  Tally& tally = *current;
  AtSite& at = tally.at_[site];
  const unsigned lane = own_lane();
  ++tally.effort_;
  at.addresses[lane] = address & ~platform::kTagBits;
  if (is_last(lane, lanes)) tally.count(tally.sites_[site], at, {at.addresses, lanes, tally.sites_[site].bytes});
}

/// Returns the waste.
std::int64_t Tally::count_global(const Site& site, Counts& counts, std::span<const std::uintptr_t> distinct) {
  Sectors& touched = touched_.at(static_cast<int>(site.kind) - static_cast<int>(Kind::load));
  std::uint64_t sectors = 0;
  std::bitset<128>* page = nullptr;
  for (std::size_t i = 0; i < distinct.size(); ++i) {
    if (i > 0 && distinct[i] / kSectorBytes == distinct[i - 1] / kSectorBytes) continue;
    if (i == 0 || distinct[i] / kPageBytes != distinct[i - 1] / kPageBytes) page = &touched[distinct[i] / kPageBytes];
    page->set(distinct[i] % kPageBytes / kSectorBytes);
    ++sectors;
  }
  const std::uint64_t least = ((distinct.size() * site.bytes) + kSectorBytes - 1) / kSectorBytes;
  counts.requested_bytes += distinct.size() * site.bytes;
  if (site.kind == Kind::atomic) {
    counts.atomic_sectors += sectors;
    return 0;
  }
  const bool loads = site.kind == Kind::load;
  ++(loads ? counts.global_load_requests : counts.global_store_requests);
  (loads ? counts.global_load_sectors : counts.global_store_sectors) += sectors;
  (loads ? counts.global_load_least_sectors : counts.global_store_least_sectors) += std::min(least, sectors);
  return static_cast<std::int64_t>(sectors - std::min(least, sectors));
}

void Tally::count(const Site& site, AtSite& at, const Request& request) {
  const Context& context = *running.context;
  const auto number = [](const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); };
  const std::uintptr_t own = request.addresses[own_lane()];
  if (own - number(context.stack_limit - kStackReserve - running.run->code.facts.frame_bytes) <
      stack_bytes_of(running.run->code.facts)) {
    ++at.counts.local_requests;
    return;
  }
  const bool is_shared = own - number(context.shared) < kSharedLimit + kBlockAlignment;
  std::array<std::uintptr_t, 32> room{};
  const std::span<const std::uintptr_t> distinct = request.distinct(room);
  std::int64_t waste = is_shared ? 0 : count_global(site, at.counts, distinct);
  if (site.kind == Kind::atomic) {
    waste = std::popcount(request.lanes) - std::ssize(distinct);
    ++at.counts.atomic_requests;
    at.counts.atomic_collisions += waste;
  } else if (is_shared) {
    const bool loads = site.kind == Kind::load;
    waste = request.bank_conflicts(loads);
    ++(loads ? at.counts.shared_load_requests : at.counts.shared_store_requests);
    (loads ? at.counts.shared_load_conflicts : at.counts.shared_store_conflicts) += waste;
  }
  if (waste <= at.worst_waste) return;
  at.worst_waste = waste;
  at.worst = {site.place, is_shared ? "shared" : "global",
              site.kind == Kind::load    ? "load"
              : site.kind == Kind::store ? "store"
                                         : "atomic",
              site.noun, site.bytes};
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    at.worst.addresses.push_back(request.lanes >> lane & 1
                                     ? static_cast<std::int64_t>(request.addresses[lane] - (distinct[0] / 128 * 128))
                                     : -1);
  }
}

/// Blocks that were not counted are taken to touch other sectors, but no more than each allocation has.
std::uint64_t Tally::unique_bytes(double scale) const {
  double total = 0;
  for (const Sectors& touched : touched_) {
    std::map<std::pair<std::uintptr_t, std::size_t>, double> by_allocation;
    for (const auto& [page, sectors] : touched) {
      std::size_t first = 0;
      while (!sectors[first]) ++first;
      const auto allocation =
          scale > 1 ? Machine::instance().heap.find((page * kPageBytes) + (first * kSectorBytes)) : std::nullopt;
      by_allocation[allocation ? std::pair(allocation->start, allocation->size) : std::pair(0UL, SIZE_MAX)] +=
          real(sectors.count() * kSectorBytes);
    }
    for (const auto& [allocation, bytes] : by_allocation)
      total += std::clamp(real(allocation.second), bytes, bytes * scale);
  }
  return std::llround(total);
}

/// Shares out over the sites what is known only of the whole launch.
void Tally::spread(const Counts& total, std::uint64_t unique, double scale) {
  std::uint64_t contended = 0;
  for (const auto& [page, sectors] : touched_[2]) contended += sectors.count();
  // Sectors that the counted blocks share among them are taken to be shared by all.
  const double queue = real(total.atomic_sectors) / real(std::max<std::uint64_t>(1, contended));
  const double whole_queue = queue / scale < 2 ? queue / scale : queue;
  for (AtSite& at : at_) {
    at.counts.unique_bytes = std::llround(real(unique) * real(at.counts.requested_bytes) /
                                          real(std::max<std::uint64_t>(1, total.requested_bytes)));
    at.counts.atomic_queue = std::llround(whole_queue * real(at.counts.atomic_sectors) /
                                          real(std::max<std::uint64_t>(1, total.atomic_sectors)));
  }
}

void Tally::finish(LaunchRecord& launch, bool in_detail) {
  const double scale = real(launch.grid.count()) / real(std::max<std::uint64_t>(1, launch.counted_blocks));
  Counts total;
  for (std::size_t i = 0; i < sites_.size(); ++i) {
    const Site& site = sites_[i];
    Counts& counts = at_[i].counts;
    if (site.kind == Kind::work) {
      const AtSite& block = at_[site.block];
      counts = {.instructions = block.warps * site.instructions,
                .lane_instructions = block.lanes * site.instructions,
                .integer_divisions = block.warps * site.divisions,
                .barriers = block.warps * site.barriers,
                .float32_operations = block.lanes * site.float32,
                .float64_operations = block.lanes * site.float64};
    }
    counts.scale(scale);
    total += counts;
  }
  total.unique_bytes = unique_bytes(scale);
  spread(total, total.unique_bytes, scale);
  for (const AtSite& at : at_) total.atomic_queue += at.counts.atomic_queue;
  launch.counts = total;
  if (!in_detail) return;

  // Unrolling and inlining make several sites of one access.
  std::map<std::pair<std::string, unsigned>, LineCounts> lines;
  std::map<std::tuple<std::string, unsigned, unsigned, Kind, std::string>, std::pair<const AtSite*, Counts>> accesses;
  for (std::size_t i = 0; i < sites_.size(); ++i) {
    const SourcePlace& place = sites_[i].place;
    const AtSite& at = at_[i];
    if (place.line == 0) continue;
    lines.try_emplace({place.file, place.line}, LineCounts{place}).first->second.counts += at.counts;
    if (at.worst_waste < 0) continue;
    auto& [worst, counts] = accesses[{place.file, place.line, place.column, sites_[i].kind, at.worst.space}];
    if (!worst || at.worst_waste > worst->worst_waste) worst = &at;
    counts += at.counts;
  }
  for (auto& [key, line] : lines) launch.lines.push_back(std::move(line));
  for (const auto& [key, access] : accesses) launch.accesses.emplace_back(access.first->worst).counts = access.second;
}

}  // namespace anywarp::cpu::profile
