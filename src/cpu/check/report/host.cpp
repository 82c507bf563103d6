#include "cpu/check/report/host.h"

#include <fmt/format.h>

#include "base/text.h"
#include "cpu/check/report/races.h"
#include "cpu/check/report/wording.h"

namespace anywarp::cpu::check {
namespace {

Log::Entry entry_on_host(const HostSite* site, const char* kind, std::string message, std::string help,
                         std::string label) {
  return {{kind, true, std::move(message), std::move(help), {{place_of(site), std::move(label)}}},
          {line_tie(place_of(site))}};
}

std::string deed_of(const HostTouch& touch) {
  return fmt::format("{} by {}", touch.writes ? "written" : "read", touch.call.empty() ? "the host" : touch.call);
}

const char* name_memory(Heap::Kind kind) {
  return kind == Heap::Kind::managed || kind == Heap::Kind::host_variable ? "managed memory"
         : kind == Heap::Kind::pinned || kind == Heap::Kind::registered   ? "pinned memory"
                                                                          : "device memory";
}

/// "element 3 of 128 B of device memory".
std::string name_part(const Object& object, const HostTouch& touch, std::int64_t offset) {
  const auto width = static_cast<std::int64_t>(
      touch.call.empty() && touch.bytes <= 16 && offset % static_cast<std::int64_t>(touch.bytes) == 0 ? touch.bytes
                                                                                                      : 1);
  return fmt::format("{} {} of {} of {}", width == 1 ? "byte" : "element", offset / width, format_bytes(object.size),
                     name_memory(object.kind));
}

}  // namespace

void report_device_pointer(Session& session, const Object* object, const HostTouch& touch) {
  session.log.add({"device pointer", touch.site, nullptr}, [&] {
    const std::string what =
        object ? name_part(*object, touch, static_cast<std::int64_t>(touch.address - object->begin)) : "device memory";
    const std::string deed = touch.bytes == 0 ? "accessed by a host function" : deed_of(touch);
    Log::Entry entry = entry_on_host(
        touch.site, "device-pointer-on-host", fmt::format("{} is {}", what, deed),
        "only kernels reach that memory: copy it with cudaMemcpy, or allocate it with cudaMallocManaged", deed);
    if (object) add_history(entry.finding, *object);
    if (object) entry.ties.push_back(subject_of(*object));
    return entry;
  });
}

void report_host_overrun(Session& session, const Object& object, const HostTouch& touch) {
  const char* kind = object.freed ? "use-after-free" : "out-of-bounds";
  session.log.add({kind, touch.site, nullptr}, [&] {
    Log::Entry entry = entry_on_host(
        touch.site, kind,
        fmt::format("{} is {} {}", name_part(object, touch, static_cast<std::int64_t>(touch.address - object.begin)),
                    deed_of(touch), object.freed ? "after it was freed" : "outside its allocation"),
        object.freed ? "free the memory after its last use"
                     : "keep the index within the allocation, whose size is in bytes",
        deed_of(touch));
    add_history(entry.finding, object);
    entry.ties.push_back(subject_of(object));
    return entry;
  });
}

void report_unordered_touch(Session& session, const Object& object, const HostTouch& touch, std::size_t offset,
                            Stamp earlier, const Site* site, bool wrote) {
  const StreamOrder::Operation& operation = *session.order.unordered(earlier);
  session.log.add({"host order", touch.site, operation.site}, [&] {
    Log::Entry entry = entry_on_host(
        touch.site, "missing-sync",
        fmt::format("{} is {}", name_part(object, touch, static_cast<std::int64_t>(offset)), deed_of(touch)),
        session.order.current() ? kOrderStreams
                                : "launches and asynchronous copies return at once: call cudaDeviceSynchronize(), or "
                                  "cudaStreamSynchronize() on that stream, first",
        deed_of(touch));
    add_unordered(entry, object, operation, site, wrote);
    return entry;
  });
}

void report_failed_call(Session& session, int code, const std::string& what, const HostSite* site) {
  session.expects_undefined = true;
  session.log.add({"call", site, reinterpret_cast<const void*>(static_cast<std::intptr_t>(code))}, [&] {
    Log::Entry entry = entry_on_host(site, "api-error", what,
                                     "look at the result of each call, and at cudaGetLastError() after each launch",
                                     "the program never looks at this error");
    entry.code = code;
    return entry;
  });
}

void report_leak(Session& session, const Object& object) {
  const bool in_kernel = object.kind == Heap::Kind::in_kernel;
  session.log.add({"leak", object.allocated_at, nullptr}, [&] {
    Log::Entry entry = entry_on_host(
        object.allocated_at, "leak",
        fmt::format("an allocation of {} of {} is never freed", format_bytes(object.size), name_memory(object.kind)),
        fmt::format("free it with {} after its last use", in_kernel ? "free or delete in a kernel"
                                                          : object.kind == Heap::Kind::pinned ? "cudaFreeHost"
                                                                                              : "cudaFree"),
        in_kernel ? "allocated by this kernel" : "allocated here");
    entry.finding.is_error = false;
    return entry;
  });
}

}  // namespace anywarp::cpu::check
