#include "cpu/check/program.h"

#include <cstdlib>
#include <ranges>

#include "base/fail.h"
#include "cpu/check/report/host.h"
#include "cpu/check/session.h"

namespace anywarp::cpu::check {
namespace {

Session* session = nullptr;
thread_local bool signalled = false;

class Streams final : public QueueWatcher {
 public:
  Task watch(std::shared_ptr<Queue> queue, Task task) override {
    return [queue = std::move(queue), task = std::move(task), call = host_call()] {
      const std::scoped_lock lock(session->mutex);
      host_call() = call;
      const Stamp start = session->tick();
      session->order.begin(queue, {.start = start, .name = std::string(call.name), .site = call.site});
      task();
      session->order.end(session->tick());
      if (std::exchange(signalled, false)) session->order.follow(start);
    };
  }

  void follow(const Queue::Mark& mark) override {
    const std::scoped_lock lock(session->mutex);
    session->order.follow(mark);
  }
};

/// Compares bytes that the host or a transfer touches with what kernels and transfers have done to them.
void check_order(Object& object, const HostTouch& touch, bool is_volatile) {
  StreamOrder& order = session->order;
  if (order.settled() == UINT64_MAX || (order.current() && order.settled() == order.current()->start)) return;
  const std::size_t begin = touch.address - object.begin;
  for (const Transfer& transfer : std::views::reverse(object.transfers)) {
    if (transfer.time < order.settled()) break;
    if (transfer.begin < begin + touch.bytes && begin < transfer.end && (touch.writes || transfer.writes) &&
        order.unordered(transfer.time)) {
      report_unordered_touch(*session, object, touch, std::max(begin, transfer.begin), transfer.time, nullptr,
                             transfer.writes);
    }
  }
  object.cells.for_each(begin, touch.bytes, false, [&](const Cell& cell, std::size_t offset) {
    for (const Stamp earlier : {cell.write, cell.older, cell.newer}) {
      if (!order.unordered(earlier)) continue;
      const bool wrote = earlier == cell.write || writes(use_of(earlier));
      if (is_volatile && earlier != cell.write && use_of(earlier) != Use::read) {
        if (wrote && !touch.writes) order.follow(earlier);  // The host has read a kernel's flag.
      } else if (wrote || touch.writes) {
        report_unordered_touch(*session, object, touch, offset, earlier, session->site(earlier), wrote);
      }
    }
  });
}

/// Null for the host's own memory.
Object* check_transfer(const std::byte* start, std::size_t bytes, bool writes) {
  const auto address = reinterpret_cast<std::uintptr_t>(start);
  Object* object = session->objects.find(address);
  if (!object || object->freed || !object->holds(address, bytes)) return nullptr;
  check_order(*object, {address, bytes, writes, host_call().site, host_call().name}, false);
  if (!session->order.current()) return object;  // All later work comes after the host's.
  std::vector<Transfer>& transfers = object->transfers;
  transfers.erase(transfers.begin(), std::ranges::lower_bound(transfers, session->order.oldest(), {}, &Transfer::time));
  transfers.push_back(
      {address - object->begin, address - object->begin + bytes, session->order.current()->start, writes});
  return object;
}

void define(Object& object, std::size_t offset, std::size_t bytes) {
  if (bytes == object.size) object.forget_bytes();
  object.defined.define(offset, bytes);
}

bool is_hosts_too(Heap::Kind kind) {
  return kind != Heap::Kind::device && kind != Heap::Kind::in_kernel && kind != Heap::Kind::variable;
}

/// Memory for an access that must not go where it was meant to.
void* elsewhere(std::size_t bytes) {
  thread_local std::vector<std::max_align_t> scratch;
  scratch.assign(std::max(scratch.size(), (bytes / sizeof(std::max_align_t)) + 1), {});
  return scratch.data();
}

}  // namespace

void start_program_check(const Path& report) {
  session = (new std::shared_ptr<Session>(Session::start()))->get();  // Static destructors may still call CUDA.
  session->log.on_change = [report] {
    const Path draft = report.string() + ".new";
    write_file(draft, {to_json(session->log.findings())});
    std::filesystem::rename(draft, report);
  };
  session->log.on_change();
  session->give_up = [] {
    std::fflush(nullptr);
    std::_Exit(EXIT_FAILURE);
  };
  Queue::watcher = new Streams;
}

bool is_checking_program() { return session != nullptr; }

void* check_host_access(std::uintptr_t pointer, std::size_t bytes, unsigned manner, const HostSite* site) {
  constexpr std::size_t kLeastGap = 64;
  const bool tagged = (pointer & platform::kTagBits) == platform::kDeviceTag;
  void* unchanged = reinterpret_cast<void*>(pointer);
  if ((!tagged && !may_be_watched(pointer)) || !session || bytes == 0) return unchanged;
  const std::scoped_lock lock(session->mutex);
  const HostTouch touch{pointer & ~platform::kTagBits, bytes, (manner & kHostWrites) != 0, site};
  Object* object = session->objects.near(touch.address, 0);
  if (!object || !object->holds(touch.address, 1)) {
    object = session->objects.near(touch.address, kLeastGap / 2);
    if (object && object->kind >= Heap::Kind::registered) object = nullptr;  // Its neighbours are the host's.
  }
  if (!object && !tagged) return unchanged;
  const bool inside = object && !object->freed && object->holds(touch.address, bytes);
  if (tagged || !is_hosts_too(object->kind)) {
    report_device_pointer(*session, object, touch);
  } else if (!inside) {
    report_host_overrun(*session, *object, touch);
  } else {
    check_order(*object, touch, manner & kHostVolatile);
  }
  if (!inside) return elsewhere(bytes);
  if (touch.writes) object->defined.define(touch.address - object->begin, bytes);
  return host_view(pointer);
}

void note_host_signal() { signalled = true; }

void report_host_fault(const HostSite* site) {
  if (session) report_device_pointer(*session, nullptr, {0, 0, false, site});
}

void check_copy(const std::byte* to, const std::byte* from, std::size_t bytes) {
  if (!session) return;
  const std::scoped_lock lock(session->mutex);
  const Object* source = check_transfer(from, bytes, false);
  Object* target = check_transfer(to, bytes, true);
  if (!target) return;
  const std::size_t offset = to - host_view(target->begin);
  if (!source || !source->defined.storage) {
    define(*target, offset, bytes);
    return;
  }
  const std::size_t first = from - host_view(source->begin);
  source->notice_unseen_writes(first, bytes);
  target->track_bytes(true);
  for (std::size_t done = 0, step = 0; done < bytes; done += step) {
    step = std::min<std::size_t>(32, bytes - done);
    target->defined.put(offset + done, step, source->defined.missing(first + done, step));
  }
}

void check_fill(const std::byte* to, std::size_t bytes) {
  if (!session) return;
  const std::scoped_lock lock(session->mutex);
  if (Object* target = check_transfer(to, bytes, true)) define(*target, to - host_view(target->begin), bytes);
}

void check_library_access(std::string_view call, const HostSite* site, const std::byte* base, const std::byte* start,
                          std::size_t bytes, bool writes) {
  if (!session) return;
  const std::scoped_lock lock(session->mutex);
  Object* object = session->objects.find(reinterpret_cast<std::uintptr_t>(base));
  if (!object || (object->kind >= Heap::Kind::registered && base == host_view(object->begin + object->size))) return;
  HostTouch touch{reinterpret_cast<std::uintptr_t>(start), bytes, writes, site, call};
  if (!object->freed && object->holds(touch.address, bytes)) {
    check_order(*object, touch, false);  // What it writes is noticed as defined when that is read.
    return;
  }
  if (!object->freed && touch.address >= object->begin)
    touch.address = std::max(touch.address, object->begin + object->size);
  report_host_overrun(*session, *object, touch);
}

void report_api_error(int code, const std::string& what) {
  if (!session) return;
  const std::scoped_lock lock(session->mutex);
  report_failed_call(*session, code, what, host_call().site);
}

void excuse_api_error(int code) {
  if (!session) return;
  const std::scoped_lock lock(session->mutex);
  session->log.withdraw(code);
}

void wind_up_check(bool reports_leaks, int device) {
  if (!session) return;
  const std::scoped_lock lock(session->mutex);
  for (const auto& [begin, object] : session->objects.all()) {
    if (device != kNoDevice && object.device != kNoDevice && object.device != device) continue;
    if (reports_leaks && !object.freed && object.kind <= Heap::Kind::in_kernel) report_leak(*session, object);
  }
  session->log.on_change();
}

}  // namespace anywarp::cpu::check
