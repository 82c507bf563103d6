#include "anywarp/device.h"
#include "base/fail.h"
#include "base/text.h"
#include "cli/verbs.h"

namespace anywarp::cli {

int list_devices() {
  const std::vector<Device*> all = devices();
  if (all.empty()) fail(ErrorKind::unavailable, "no device is usable; `anywarp doctor` says why");
  for (Device* device : all) {
    const DeviceInfo& info = device->info();
    const auto row = [](std::string_view label, const std::string& value) { fmt::print("  {:<20}{}\n", label, value); };
    const auto extent = [](Dim3 size) { return fmt::format("{} x {} x {}", size.x, size.y, size.z); };
    fmt::print("{}: {}\n", info.id, info.name);
    row("memory",
        fmt::format("{}, of which {} free", format_bytes(info.memory_bytes), format_bytes(device->free_bytes())));
    if (info.max_allocation_bytes < info.memory_bytes)
      row("largest allocation", format_bytes(info.max_allocation_bytes));
    if (info.compute_major > 0) row("compute capability", fmt::format("{}.{}", info.compute_major, info.compute_minor));
    row("float64", info.has_float64 ? "yes" : "no");
    row("multiprocessors", std::to_string(info.multiprocessors));
    row("warp size", info.warp_size > 0 ? std::to_string(info.warp_size) : "no warp operations");
    row("largest block", fmt::format("{} threads, within {}", info.max_threads_per_block, extent(info.max_block)));
    row("largest grid", extent(info.max_grid));
    row("shared memory", fmt::format("{} a block, or {} on request", format_bytes(info.shared_bytes_per_block),
                                     format_bytes(info.max_shared_bytes_per_block)));
    row("constant memory", format_bytes(info.constant_bytes));
  }
  return 0;
}

}  // namespace anywarp::cli
