#pragma once

#include <bitset>
#include <unordered_map>

#include "cpu/profile/requests.h"
#include "cpu/profile/sites.h"
#include "profile/profile.h"

namespace anywarp::cpu::profile {

/// The counts of one launch. Its counted blocks run on one system thread.
class Tally {
 public:
  explicit Tally(const std::vector<Site>& sites) : sites_(sites), at_(sites.size()) {}

  /// Counted code on this system thread adds to this from now on.
  void make_current();
  /// How often threads have called it, as a measure of the time taken.
  [[nodiscard]] std::uint64_t effort() const { return effort_; }
  /// Sets the launch's counts, scaled up from its `counted_blocks`, and with `in_detail` its lines and accesses.
  void finish(LaunchRecord& launch, bool in_detail);

  /// The address of a function that counted code calls; null for any other name.
  static void* find_service(std::string_view name);

 private:
  struct AtSite {
    std::array<std::uintptr_t, 32> addresses{};  ///< Of the warp that is passing.
    std::uint32_t taken = 0;
    std::uint64_t warps = 0, lanes = 0;
    Counts counts;
    std::int64_t worst_waste = -1;
    WarpAccess worst;
  };

  /// Which sectors of each 4 KiB have been touched.
  using Sectors = std::unordered_map<std::uintptr_t, std::bitset<128>>;

  static void on_block(std::uint32_t site, std::uint32_t lanes);
  static void on_branch(std::uint32_t site, std::uint32_t lanes, std::uint32_t taken);
  static void on_access(std::uint32_t site, std::uint32_t lanes, std::uintptr_t address);

  void count(const Site& site, AtSite& at, const Request& request);
  std::int64_t count_global(const Site& site, Counts& counts, std::span<const std::uintptr_t> distinct);
  [[nodiscard]] std::uint64_t unique_bytes(double scale) const;
  void spread(const Counts& total, std::uint64_t unique, double scale);

  const std::vector<Site>& sites_;
  std::vector<AtSite> at_;
  std::array<Sectors, 3> touched_;  ///< By loads, stores and atomics.
  std::uint64_t effort_ = 0;
};

}  // namespace anywarp::cpu::profile
