#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "check/checker.h"
#include "cpu/check/log.h"
#include "cpu/check/objects.h"
#include "cpu/check/probe.h"
#include "cpu/check/stream_order.h"
#include "cpu/runtime/grid_run.h"

namespace anywarp::cpu::check {

/// All that the checker knows. One checked kernel runs at a time, on one system thread that holds `mutex`.
class Session final : public HeapWatcher {
 public:
  /// Throws `invalid_argument` if there is one already.
  static std::shared_ptr<Session> start();
  static void stop();
  /// Null if there is none.
  static std::shared_ptr<Session> active();

  Stamp tick() { return now_ += kTick; }
  /// Readies a kernel's probes for a launch.
  void arm(const std::shared_ptr<Probes>& kernel);
  /// The site of an access; null if there were more than `kMostSites`.
  [[nodiscard]] const Site* site(Stamp access) const { return sites_[site_of(access)]; }

  void allocated(const Heap::Allocation& allocation) override;
  void released(const Heap::Allocation& allocation) override;

  std::recursive_mutex mutex;
  Log log;
  Objects objects;
  StreamOrder order;
  Checker::Outcome outcome;
  std::unique_ptr<BlockMemory> spare_memory;
  std::atomic<bool> checks_trusted = false, replays = false;
  /// Work has been lost to a mistake that was reported, so undefined memory is no news.
  bool expects_undefined = false;
  /// Called where a program would never go on.
  void (*give_up)() = nullptr;

 private:
  Stamp now_ = kTick;
  std::unordered_map<std::shared_ptr<Probes>, std::size_t> first_sites_;
  std::vector<const Site*> sites_{nullptr};
};

/// The `Checker` of the device interface. Throws as `Session::start` does.
std::unique_ptr<Checker> start_checker();

/// The call of the runtime API that this thread is in, or made last.
struct HostCall {
  std::string_view name;
  const HostSite* site = nullptr;
};
HostCall& host_call();

/// False for all but a little of the memory that is not the heap's. It takes no lock.
bool may_be_watched(std::uintptr_t address);

}  // namespace anywarp::cpu::check
