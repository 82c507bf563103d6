#include "cpu/check/log.h"

#include <algorithm>

#include "program/support/ranks.h"

namespace anywarp::cpu::check {
namespace {

constexpr std::size_t kMostLocations = 6;

bool tied(const Log::Entry& a, const Log::Entry& b) {
  return a.finding.kind == b.finding.kind && std::ranges::find_first_of(a.ties, b.ties) != a.ties.end();
}

void absorb(Log::Entry& kept, const Log::Entry& other) {
  std::vector<Location>& locations = kept.finding.locations;
  kept.finding.count += other.finding.count;
  kept.ties.insert(kept.ties.end(), other.ties.begin(), other.ties.end());
  for (const Location& location : other.finding.locations) {
    const auto same_line = [&](const Location& known) {
      return known.place.file == location.place.file && known.place.line == location.place.line;
    };
    if (locations.size() < kMostLocations && std::ranges::none_of(locations, same_line))
      locations.push_back({location.place, "also " + location.label});
  }
}

/// CUB orders its blocks by flags without fences, and computes with variables that it then discards.
bool is_cccls_own(const Finding& finding) {
  const auto in_cccl = [](const Location& location) {
    return location.place.file.find("/include/cccl/") != std::string::npos;
  };
  if (finding.kind == "data-race") return !finding.locations.empty() && std::ranges::all_of(finding.locations, in_cccl);
  return finding.kind == "uninitialized-read" && std::ranges::any_of(finding.locations, [&](const Location& location) {
           return in_cccl(location) && location.label.starts_with("declared");
         });
}

bool explains(const Log::Entry& cause, const Log::Entry& effect) {
  if (!cause.finding.is_error || is_cccls_own(cause.finding)) return false;
  if (!effect.finding.is_error) return tied(cause, effect);
  const bool races = cause.finding.kind == "data-race" || cause.finding.kind == "missing-sync";
  return races && effect.finding.kind == "uninitialized-read" &&
         (effect.from_a_copy || (!effect.subject.empty() && cause.subject == effect.subject));
}

}  // namespace

void Log::add_new(const Key& key, Entry entry) {
  std::erase_if(entry.finding.locations, [](const Location& location) { return location.place.line == 0; });
  by_key_[key] = ++added_;
  entries_[added_] = std::move(entry);
  if (on_change) on_change();
}

void Log::withdraw(int code) {
  if (std::erase_if(entries_, [&](const auto& entry) { return entry.second.code == code; }) == 0) return;
  std::erase_if(by_key_, [&](const auto& entry) { return !entries_.contains(entry.second); });
  if (on_change) on_change();
}

Findings Log::findings() const {
  std::vector<Entry> joined;
  for (const auto& [number, entry] : entries_) {
    if (is_cccls_own(entry.finding)) continue;
    if (std::ranges::any_of(entries_, [&](const auto& other) { return explains(other.second, entry); })) continue;
    // It may tie together several that were apart so far.
    const auto belongs = [&](const Entry& known) {
      return known.finding.is_error == entry.finding.is_error && tied(known, entry);
    };
    const auto first = std::ranges::find_if(joined, belongs);
    if (first == joined.end()) {
      joined.push_back(entry);
      continue;
    }
    for (auto other = first + 1; (other = std::find_if(other, joined.end(), belongs)) != joined.end();
         other = joined.erase(other))
      absorb(*first, *other);
    absorb(*first, entry);
  }
  Findings findings;
  for (Entry& entry : joined) {
    if (job_rank() >= 0) entry.finding.ranks = {job_rank()};
    findings.push_back(std::move(entry.finding));
  }
  return findings;
}

void Log::clear() {
  by_key_.clear();
  entries_.clear();
}

}  // namespace anywarp::cpu::check
