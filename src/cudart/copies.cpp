#include "cudart/copies.h"

#include <cstring>
#include <vector>

#include "cpu/check/program.h"
#include "cpu/profile/session.h"
#include "cpu/runtime/machine.h"
#include "cpu/runtime/workers.h"
#include "cudart/stream.h"

namespace anywarp::cudart {
namespace {

struct Rows {
  std::byte* start;
  size_t pitch, slice;
  bool pageable;                ///< Plain host memory, which the program may reuse as soon as the call returns.
  bool device_only;             ///< The host cannot tell when it changes.
  int device = cpu::kNoDevice;  ///< Whose it is, if so.

  [[nodiscard]] std::byte* row(size_t number, Extent extent) const {
    return start + (number % extent.height * pitch) + (number / extent.height * slice);
  }
};

bool is_empty(Extent extent) { return extent.width == 0 || extent.height == 0 || extent.depth == 0; }
size_t bytes_of(Extent extent) { return extent.width * extent.height * extent.depth; }

/// From the first byte to the last, or the largest number if that does not fit.
size_t span_of(Place place, Extent extent) {
  size_t rows = 0;
  size_t all = 0;
  const bool overflows = __builtin_mul_overflow(extent.height - 1, place.pitch, &rows) ||
                         __builtin_mul_overflow(extent.depth - 1, place.slice, &all) ||
                         __builtin_add_overflow(all, rows, &all) || __builtin_add_overflow(all, extent.width, &all);
  return overflows ? SIZE_MAX : all;
}

Rows examine(const char* role, Place place, Extent extent, bool must_be_on_device) {
  require(place.start != nullptr, cudaErrorInvalidValue, "the {} is null", role);
  const auto address = reinterpret_cast<std::uintptr_t>(place.start);
  std::byte* start = cpu::host_view(address);
  const auto allocation = cpu::Machine::instance().heap.find(address);
  if (!allocation) {
    require(!(address & platform::kTagBits), cudaErrorInvalidValue,
            "the {} has been freed, or is outside its allocation", role);
    require(!must_be_on_device, cudaErrorInvalidValue,
            "the {} should be device memory, and is the host's; is the direction right?", role);
    return {start, place.pitch, place.slice, true, false};
  }
  const size_t room = cpu::host_view(allocation->start) + allocation->size - start;
  require(span_of(place, extent) <= room, cudaErrorInvalidValue, "{} bytes were asked for, and the {} has {}",
          span_of(place, extent), role, room);
  const bool device_only = allocation->kind == cpu::Heap::Kind::device || allocation->kind == cpu::Heap::Kind::variable;
  return {start, place.pitch, place.slice, false, device_only, device_only ? allocation->device : cpu::kNoDevice};
}

void copy_rows(const Rows& to, const Rows& from, Extent extent) {
  if (to.pitch == extent.width && from.pitch == extent.width) extent = {extent.width * extent.height, 1, extent.depth};
  for (size_t row = 0; row < extent.height * extent.depth; ++row) {
    cpu::check::check_copy(to.row(row, extent), from.row(row, extent), extent.width);
    cpu::copy_in_parallel(to.row(row, extent), from.row(row, extent), extent.width);
  }
}

void transfer(const Rows& to, const Rows& from, Extent extent) {
  const char* kind = to.device_only     ? (from.device_only ? "device to device" : "host to device")
                     : from.device_only ? "device to host"
                                        : "other copy";
  cpu::profile::run_copy(kind, bytes_of(extent), [&] { copy_rows(to, from, extent); });
}

/// Runs `task` in the stream's order: later if the host may go on meanwhile, and otherwise now.
void run_in_order(Stream& stream, bool later, const cpu::Task& task, cudaGraphNodeType type) {
  if (later) {
    stream.submit(task, type);
    return;
  }
  stream.synchronize();
  task();
}

/// The destination and the source; none if there is nothing to copy.
std::optional<std::pair<Rows, Rows>> examine(const Copy& copy) {
  const auto& [to, from, extent, kind] = copy;
  require(kind >= cudaMemcpyHostToHost && kind <= cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection,
          "the direction is {}", static_cast<int>(kind));
  if (is_empty(extent)) return std::nullopt;
  require(extent.width <= to.pitch && extent.width <= from.pitch, cudaErrorInvalidPitchValue,
          "rows of {} bytes do not fit the pitches {} and {}", extent.width, to.pitch, from.pitch);
  return {{examine("destination", to, extent, kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice),
           examine("source", from, extent, kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice)}};
}

std::optional<Rows> examine(const Fill& fill) {
  if (is_empty(fill.extent)) return std::nullopt;
  require(fill.extent.width <= fill.to.pitch, cudaErrorInvalidValue, "rows of {} bytes do not fit the pitch {}",
          fill.extent.width, fill.to.pitch);
  return examine("destination", fill.to, fill.extent, true);
}

void fill_rows(const Rows& to, const Fill& fill) {
  const Extent extent = fill.extent;
  cpu::profile::run_copy("fill", bytes_of(extent), [&] {
    for (size_t number = 0; number < extent.height * extent.depth; ++number) {
      std::byte* row = to.row(number, extent);
      cpu::check::check_fill(row, extent.width);
      if (fill.value_bytes == 1) {
        cpu::fill_in_parallel(row, static_cast<std::uint8_t>(fill.value), extent.width);
      } else {
        for (size_t at = 0; at < extent.width; at += fill.value_bytes)
          std::memcpy(row + at, &fill.value, fill.value_bytes);
      }
    }
  });
}

}  // namespace

void run(const Copy& copy, Order order) {
  const auto ends = examine(copy);
  if (!ends) return;
  const auto& [to, from] = *ends;
  const Extent extent = copy.extent;
  const std::shared_ptr<Stream> stream = Stream::from(order.value_or(nullptr));
  const bool captured = order && stream->capture_status() != cudaStreamCaptureStatusNone;
  if (order && !captured && from.pageable && !to.pageable && (stream->busy() || cpu::check::is_checking_program())) {
    const auto staged = std::make_shared<std::vector<std::byte>>(bytes_of(extent));
    const Rows held{staged->data(), extent.width, extent.width * extent.height, false, false};
    copy_rows(held, from, extent);
    stream->submit([to, held, extent, staged] { transfer(to, held, extent); }, cudaGraphNodeTypeMemcpy);
    return;
  }
  // In the default stream, a copy is ordered with the work of each device that it touches.
  bool crosses = false;
  for (const int owner : {to.device, from.device}) {
    if (order.value_or(nullptr) || owner == cpu::kNoDevice || owner == stream->device) continue;
    Stream::legacy_of(owner)->synchronize();
    crosses = true;
  }
  const bool later =
      captured || (!crosses && (order ? !to.pageable && !from.pageable : to.device_only && from.device_only));
  run_in_order(*stream, later, [=] { transfer(to, from, extent); }, cudaGraphNodeTypeMemcpy);
}

cpu::Task prepare(const Copy& copy) {
  return [ends = examine(copy), extent = copy.extent] {
    if (ends) transfer(ends->first, ends->second, extent);
  };
}

cpu::Task prepare(const Fill& fill) {
  return [fill, to = examine(fill)] {
    if (to) fill_rows(*to, fill);
  };
}

void run(const Fill& fill, Order order) {
  if (const auto to = examine(fill)) {
    run_in_order(
        *Stream::from(order.value_or(nullptr)), order || to->device_only, [=] { fill_rows(*to, fill); },
        cudaGraphNodeTypeMemset);
  }
}

std::byte* device_bytes(const char* role, const void* pointer, size_t bytes) {
  if (bytes == 0) return cpu::host_view(pointer);
  const Rows rows = examine(role, {pointer, bytes}, {bytes}, false);
  require(!rows.pageable, cudaErrorInvalidValue, "the {} should be device memory, and is the host's", role);
  require(cpu::Machine::instance().reaches(current_device(), cpu::Heap::Kind::device, rows.device),
          cudaErrorInvalidValue, "the {} is on device {}, and the current device is {}", role, rows.device,
          current_device());
  return rows.start;
}

}  // namespace anywarp::cudart
