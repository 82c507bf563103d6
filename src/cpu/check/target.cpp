#include "cpu/check/target.h"

#include <ranges>

#include "cpu/check/grid.h"
#include "cpu/check/report/addresses.h"
#include "cpu/check/report/races.h"
#include "cpu/runtime/machine.h"

namespace anywarp::cpu::check {
namespace {

/// Stack memory in no frame, such as an argument that was passed by value, is taken on trust.
Target find_local(const Thread& thread, const Access& access) {
  for (const std::uintptr_t pointer : {access.base, access.address}) {
    for (const Thread::Frame& frame : std::views::reverse(thread.frames)) {
      for (const Variable& variable : frame.site->variables) {
        const Region region{frame.begin + variable.offset, variable.bytes, Space::local, variable.name};
        if (!region.owns(pointer)) continue;
        return {true,
                region,
                nullptr,
                {reinterpret_cast<std::uint8_t*>(frame.begin + frame.site->bytes)},
                access.address - frame.begin};
      }
    }
  }
  return {true, {access.address, access.bytes, Space::local}};
}

Object* find_object(Block& block, std::uintptr_t pointer) {
  Object* shared = block.find_shared(pointer);
  return shared ? shared : block.grid.session.objects.find(pointer);
}

bool is_runtimes(const Grid& grid, const Access& access) {
  const auto within = [&](const void* start, std::size_t bytes) {
    return access.base - reinterpret_cast<std::uintptr_t>(start) < bytes;
  };
  return within(grid.run.arguments, grid.run.argument_bytes) ||
         within(grid.run.grid_barrier.data(), sizeof grid.run.grid_barrier);
}

Target find_memory(Thread& thread, const Access& access, bool tagged) {
  Block& block = *thread.block;
  const auto here = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  if (access.base - here < thread.stack_top - here) return find_local(thread, access);
  if (const std::size_t bytes = access.probe.site->literal_bytes) return {true, {access.base, bytes, Space::literal}};
  const Target trusted{true, {access.address, access.bytes}};
  if (is_runtimes(block.grid, access)) return trusted;
  Object* object = find_object(block, access.base);
  if (!object) {
    const auto allocation = Machine::instance().heap.find(access.base);
    // The library's own kernels may be given memory of which the checker was not told.
    if (allocation ? allocation->kind == Heap::Kind::loaded : tagged && block.grid.run.shape.trusted) return trusted;
    // A pointer may lie outside its object on purpose, as for indices that start at 1.
    object = find_object(block, access.address);
  }
  if (!object) object = block.find_shared(access.base, kVariableGap);
  if (!object && Machine::instance().heap.reachable(access.base | (tagged ? platform::kDeviceTag : 0))) {
    object = block.grid.session.objects.near(access.base, platform::kHugePageBytes);
  }
  if (object) return {true, *object, object, object->defined, access.address - object->begin};
  report_stray_pointer(thread, access, tagged);
  return {};
}

/// Returns whether any transfer is unordered, and so may concern later accesses.
bool check_transfers(const Thread& thread, const Object& object, const Access& access) {
  const Grid& grid = thread.block->grid;
  const std::size_t offset = access.address - object.begin;
  bool any = false;
  for (const Transfer& transfer : std::views::reverse(object.transfers)) {
    if (transfer.time < grid.floor) break;
    any = true;
    if (offset < transfer.end && transfer.begin < offset + access.bytes &&
        (transfer.writes || access.probe.site->role != Site::Role::load) &&
        grid.session.order.unordered(transfer.time)) {
      report_unordered_transfer(thread, object, access, transfer);
    }
  }
  return any;
}

}  // namespace

Target find_target(Thread& thread, const Access& access, bool tagged) {
  Target target = find_memory(thread, access, tagged);
  if (!target.valid) return target;
  if (target.region.freed || !target.region.holds(access.address, access.bytes)) {
    (target.region.freed ? report_use_after_free : report_out_of_bounds)(thread, target.region, access);
    return {};
  }
  if (!Machine::instance().reaches(thread.block->grid.run.device, target.region.kind, target.region.device))
    report_wrong_device(thread, target.region, access);
  if (access.address & access.probe.misalignment) report_misalignment(thread, target.region, access);
  Object* object = target.object;
  if (object && object->space == Space::global) {
    object->floor = thread.block->grid.floor;
    object->cells.cover(object->size);
  }
  // Threads free what `malloc` gave them while the kernel runs.
  if (object && !check_transfers(thread, *object, access) && object->kind != Heap::Kind::in_kernel)
    access.probe.object = object;
  return target;
}

}  // namespace anywarp::cpu::check
