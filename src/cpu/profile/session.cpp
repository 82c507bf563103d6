#include "cpu/profile/session.h"

#include <algorithm>
#include <atomic>

#include "base/fail.h"
#include "cpu/runtime/machine.h"

namespace anywarp::cpu::profile {
namespace {

constexpr std::size_t kMostRecords = 50000;

struct Active {
  std::atomic<bool> any = false;
  std::mutex mutex;
  std::shared_ptr<Session> session;
};

Active& active_one() {
  static Active& state = *new Active;
  return state;
}

class SessionProfiler final : public Profiler {
 public:
  explicit SessionProfiler(const ProfilerOptions& options) : session_(std::make_shared<Session>(options)) {
    const std::scoped_lock lock(active_one().mutex);
    if (active_one().any.exchange(true)) fail(ErrorKind::invalid_argument, "the profiler is running already");
    active_one().session = session_;
  }
  SessionProfiler(const SessionProfiler&) = delete;
  SessionProfiler& operator=(const SessionProfiler&) = delete;

  ~SessionProfiler() override {
    const std::scoped_lock lock(active_one().mutex);
    active_one().session.reset();
    active_one().any = false;
  }

  Profile take() override { return session_->take(); }

 private:
  std::shared_ptr<Session> session_;
};

}  // namespace

std::unique_ptr<Profiler> Session::start(const ProfilerOptions& options) {
  return std::make_unique<SessionProfiler>(options);
}

std::shared_ptr<Session> Session::active() {
  if (!active_one().any) return nullptr;
  const std::scoped_lock lock(active_one().mutex);
  return active_one().session;
}

Session::Allowance Session::allow(const LaunchRecord& launch) {
  constexpr std::uint64_t kMostThreadsInFull = 1 << 20;
  constexpr std::uint64_t kFull = 1 << 26;
  constexpr std::uint64_t kSample = 1 << 19;
  constexpr std::uint64_t kRepeat = 1 << 16;
  constexpr unsigned kFirstLaunches = 8;
  const std::scoped_lock lock(mutex_);
  const bool is_early = kernels_[launch.symbol]++ < kFirstLaunches;
  const bool is_new = launches_[{launch.symbol, launch.grid, launch.block}]++ == 0;
  const bool is_small = launch.grid.count() <= kMostThreadsInFull / launch.block.count();
  return {options.exact          ? UINT64_MAX
          : is_early && is_small ? kFull
          : is_early || is_new   ? kSample
                                 : kRepeat,
          is_early || is_new};
}

Span Session::begin() const {
  return {Queue::running_number(), std::chrono::duration<double>(std::chrono::steady_clock::now() - started_).count()};
}

void Session::add(LaunchRecord launch) {
  launch.span.seconds = begin().start - launch.span.start;
  const std::scoped_lock lock(mutex_);
  dropped_ += profile_.launches.size() == kMostRecords;
  if (profile_.launches.size() < kMostRecords) profile_.launches.push_back(std::move(launch));
}

void Session::add(CopyRecord copy) {
  copy.span.seconds = begin().start - copy.span.start;
  const std::scoped_lock lock(mutex_);
  dropped_ += profile_.copies.size() == kMostRecords;
  if (profile_.copies.size() < kMostRecords) profile_.copies.push_back(std::move(copy));
}

void Session::add_call(std::string_view name, const Span& span) {
  const std::scoped_lock lock(mutex_);
  CallRecord& call = profile_.calls[std::string(name)];
  call = {call.count + 1, call.seconds + begin().start - span.start};
}

Profile Session::take() {
  const std::scoped_lock lock(mutex_);
  Profile taken = std::exchange(profile_, {});
  taken.device = Machine::instance().info.name;
  std::ranges::sort(taken.launches, {}, [](const LaunchRecord& launch) { return launch.span.start; });
  if (dropped_ > 0)
    taken.notes.push_back(fmt::format("Only the first {} launches and copies are kept; {} more were made.",
                                      kMostRecords, std::exchange(dropped_, 0)));
  return taken;
}

}  // namespace anywarp::cpu::profile
