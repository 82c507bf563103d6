#include "cpu/check/report/addresses.h"

#include <fmt/format.h>

#include "cpu/check/grid.h"
#include "cpu/check/report/wording.h"

namespace anywarp::cpu::check {
namespace {

template <typename Describe>
void report(const Thread& thread, const Access& access, const char* kind, Describe describe) {
  Session& session = thread.block->grid.session;
  session.outcome.harmful = true;
  if (!thread.derailed && !session.outcome.foreign)
    session.log.add({kind, &access.probe, nullptr}, [&] { return describe(kind); });
}

Log::Entry entry_for(const Thread& thread, const Access& access, const char* kind, std::string message,
                     std::string help) {
  const Site& site = *access.probe.site;
  return entry_at(thread, site, kind, std::move(message), std::move(help), fmt::format("{} by", name_deed(site)));
}

std::string describe_size(const Region& region, const Site& site) {
  constexpr std::array names{"its allocation", "the shared array", "the block's dynamic shared memory",
                             "the local array", "the table"};
  const std::size_t element = std::max<std::size_t>(1, site.element_bytes);
  const std::size_t count = region.size / element;
  return fmt::format("{}, which has {}",
                     region.kind == Heap::Kind::variable ? "the variable" : names.at(static_cast<int>(region.space)),
                     region.size % element == 0
                         ? fmt::format("{} element{} ({} bytes)", count, count == 1 ? "" : "s", region.size)
                         : fmt::format("{} bytes", region.size));
}

}  // namespace

void report_out_of_bounds(const Thread& thread, const Region& region, const Access& access) {
  report(thread, access, "out-of-bounds", [&](const char* kind) {
    const Site& site = *access.probe.site;
    const auto offset = static_cast<std::int64_t>(access.address - region.begin);
    const char* help = offset < 0 ? "guard the access, so that its index is never negative"
                       : region.space == Space::dynamic_shared
                           ? "the launch's third parameter gives that size, in bytes; raise it, or guard the access"
                       : region.space == Space::global
                           ? "guard the access, as in `if (i < n)`, or allocate more; an allocation's size is in bytes"
                           : "keep the index below the array's size, or enlarge the array";
    Log::Entry entry =
        entry_for(thread, access, kind,
                  fmt::format("{} is {} {} of {}", name_element(region, access), name_deed(site),
                              offset < 0 ? "before the start" : "beyond the end", describe_size(region, site)),
                  help);
    // One missing guard lets a thread run over the end of several arrays, by the same number of elements.
    const std::int64_t excess = offset < 0 ? offset : offset - static_cast<std::int64_t>(region.size);
    entry.ties.push_back(fmt::format("{} {} {} {}", entry.finding.launch, name_thread(thread),
                                     static_cast<int>(region.space),
                                     excess / static_cast<std::int64_t>(std::max<std::size_t>(1, site.element_bytes))));
    entry.ties.push_back(entry.finding.launch + subject_of(region));
    add_history(entry.finding, region);
    return entry;
  });
}

void report_use_after_free(const Thread& thread, const Region& region, const Access& access) {
  report(thread, access, "use-after-free", [&](const char* kind) {
    Log::Entry entry = entry_for(
        thread, access, kind,
        fmt::format("{} is {} after its memory was freed", name_element(region, access), name_deed(*access.probe.site)),
        "keep the memory until the last kernel that uses it, or pass the pointer that replaced it");
    entry.ties.push_back(subject_of(region));
    add_history(entry.finding, region);
    return entry;
  });
}

void report_wrong_device(const Thread& thread, const Region& region, const Access& access) {
  report(thread, access, "wrong-device", [&](const char* kind) {
    Log::Entry entry = entry_for(
        thread, access, kind,
        fmt::format("{} is {} on device {}, and lies in the memory of device {}", name_element(region, access),
                    name_deed(*access.probe.site), thread.block->grid.run.device, region.device),
        fmt::format("call cudaSetDevice({0}) before the launch, copy the data with cudaMemcpyPeer, or let this device "
                    "reach it with cudaDeviceEnablePeerAccess({0}, 0)",
                    region.device));
    entry.ties.push_back(entry.finding.launch + subject_of(region));
    add_history(entry.finding, region);
    return entry;
  });
}

void report_misalignment(const Thread& thread, const Region& region, const Access& access) {
  report(thread, access, "misaligned-access", [&](const char* kind) {
    const Site& site = *access.probe.site;
    Log::Entry entry = entry_for(
        thread, access, kind,
        fmt::format("{} is {} as a type that needs an address divisible by {}, and lies {} bytes past one",
                    name_element(region, access), name_deed(site), site.alignment, access.address % site.alignment),
        fmt::format("start at a multiple of {} bytes from the allocation's start, or use a narrower type",
                    site.alignment));
    entry.ties.push_back(entry.finding.launch + subject_of(region));
    return entry;
  });
}

void report_stray_pointer(const Thread& thread, const Access& access, bool tagged) {
  constexpr std::uintptr_t kLeastAddress = 1 << 16;
  constexpr std::uintptr_t kAddresses = std::uintptr_t{1} << 47;
  const Site& site = *access.probe.site;
  const bool is_null = access.base < kLeastAddress;
  const bool is_hosts = !tagged && !is_null && access.base < kAddresses;
  if (Grid& grid = thread.block->grid; is_hosts && grid.session.replays) {
    if (!std::exchange(grid.disordered, true)) grid.session.outcome.foreign = site.name + site.holder;
    grid.run.aborted = true;
    return;
  }
  report(thread, access, is_hosts ? "host-pointer-on-device" : "out-of-bounds", [&](const char* kind) {
    const std::string pointer = !site.name.empty()    ? fmt::format("`{}`", site.name)
                                : site.holder.empty() ? "a pointer"
                                                      : fmt::format("a pointer in `{}`", site.holder);
    Log::Entry entry =
        entry_for(thread, access, kind,
                  fmt::format("memory is {} through {}, which {}", name_deed(site), pointer,
                              is_hosts  ? "points to the host's memory"
                              : is_null ? "is null"
                                        : fmt::format("points to no allocation ({:#x})", access.base)),
                  is_hosts ? "pass a pointer from cudaMalloc, and copy with cudaMemcpy; or use cudaMallocManaged. That "
                             "goes for pointers inside structs too"
                           : "set the pointer before the launch, and look at the result of the allocation");
    entry.ties.push_back(entry.finding.launch + pointer);
    return entry;
  });
}

}  // namespace anywarp::cpu::check
