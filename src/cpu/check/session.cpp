#include "cpu/check/session.h"

#include "base/fail.h"
#include "cpu/runtime/machine.h"

namespace anywarp::cpu::check {
namespace {

struct Active {
  std::mutex mutex;
  std::shared_ptr<Session> session;
};

Active& active_one() {
  static Active& state = *new Active;
  return state;
}

constinit std::array<std::atomic<bool>, 1 << 16> watched_ranges{};

std::atomic<bool>& range_of(std::uintptr_t address) {
  return watched_ranges[address / platform::kHugePageBytes % watched_ranges.size()];
}

class SessionChecker final : public Checker {
 public:
  SessionChecker() = default;
  SessionChecker(const SessionChecker&) = delete;
  SessionChecker& operator=(const SessionChecker&) = delete;
  ~SessionChecker() override { Session::stop(); }

  void describe(const Buffer& buffer, std::size_t bytes) override {
    const std::scoped_lock lock(session_->mutex);
    session_->objects.describe(buffer.address() & ~platform::kTagBits, bytes);
  }

  void define(const Buffer& buffer) override {
    const std::scoped_lock lock(session_->mutex);
    if (Object* object = session_->objects.find(buffer.address() & ~platform::kTagBits)) object->forget_bytes();
  }

  void set_replaying(bool replays) override { session_->replays = replays; }
  void check_trusted(bool checks) override { session_->checks_trusted = checks; }

  Findings take_findings() override {
    const std::scoped_lock lock(session_->mutex);
    Findings findings = session_->log.findings();
    session_->log.clear();
    session_->expects_undefined = false;
    return findings;
  }

  Outcome last_outcome() override {
    const std::scoped_lock lock(session_->mutex);
    return session_->outcome;
  }

 private:
  std::shared_ptr<Session> session_ = Session::start();
};

}  // namespace

std::shared_ptr<Session> Session::start() {
  const std::scoped_lock lock(active_one().mutex);
  if (active_one().session) fail(ErrorKind::invalid_argument, "the checker is running already");
  active_one().session = std::make_shared<Session>();
  Machine::instance().heap.watch(active_one().session);
  return active_one().session;
}

void Session::stop() {
  const std::scoped_lock lock(active_one().mutex);
  Machine::instance().heap.watch(nullptr);
  active_one().session.reset();
}

std::shared_ptr<Session> Session::active() {
  const std::scoped_lock lock(active_one().mutex);
  return active_one().session;
}

void Session::arm(const std::shared_ptr<Probes>& kernel) {
  static Object& nothing = *new Object(Region{.begin = UINTPTR_MAX / 2});
  const auto [first, is_new] = first_sites_.try_emplace(kernel, sites_.size());
  std::size_t number = first->second;
  for (Probe& probe : kernel->probes) {
    const Site::Role role = probe.site->role;
    if (role != Site::Role::load && role != Site::Role::store && role != Site::Role::atomic) continue;
    if (is_new) sites_.push_back(probe.site);
    probe.object = &nothing;
    probe.tag = number < kMostSites ? number << kSiteShift : 0;
    ++number;
  }
}

void Session::allocated(const Heap::Allocation& allocation) {
  const std::scoped_lock lock(mutex);
  objects.add(allocation, allocation.kind == Heap::Kind::variable ? nullptr : host_call().site);
  for (std::size_t offset = 0; offset < allocation.size + platform::kHugePageBytes;
       offset += platform::kHugePageBytes) {
    range_of(allocation.start + offset) = true;
  }
}

void Session::released(const Heap::Allocation& allocation) {
  const std::scoped_lock lock(mutex);
  objects.remove(allocation, host_call().site);
}

std::unique_ptr<Checker> start_checker() { return std::make_unique<SessionChecker>(); }

HostCall& host_call() {
  thread_local HostCall call;
  return call;
}

bool may_be_watched(std::uintptr_t address) { return range_of(address).load(std::memory_order_relaxed); }

}  // namespace anywarp::cpu::check
