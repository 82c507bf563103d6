// The runtime API for copying and filling memory. Everything is a number of rows; most have one.
#include <optional>
#include <vector>

#include "cpu/check/program.h"
#include "cpu/profile/session.h"
#include "cpu/runtime/machine.h"
#include "cpu/runtime/workers.h"
#include "cudart/images.h"
#include "cudart/stream.h"

using namespace anywarp::cudart;
namespace cpu = anywarp::cpu;

namespace {

/// A stream for the Async functions, and none for the others.
using Order = std::optional<cudaStream_t>;

struct Extent {
  size_t width, height = 1;
};

struct Rows {
  std::byte* start;
  size_t pitch;
  bool pageable;     ///< Plain host memory, which the program may reuse as soon as the call returns.
  bool device_only;  ///< The host cannot tell when it changes.
};

Rows examine(const char* role, const void* pointer, size_t pitch, Extent extent, bool must_be_on_device) {
  require(pointer != nullptr, cudaErrorInvalidValue, "the {} is null", role);
  const auto address = reinterpret_cast<std::uintptr_t>(pointer);
  const auto allocation = cpu::Machine::instance().heap.find(address);
  if (!allocation) {
    require(!(address & anywarp::platform::kTagBits), cudaErrorInvalidValue,
            "the {} has been freed, or is outside its allocation", role);
    require(!must_be_on_device, cudaErrorInvalidValue,
            "the {} should be device memory, and is the host's; is the direction right?", role);
    return {cpu::host_view(pointer), pitch, true, false};
  }
  const size_t room = cpu::host_view(allocation->start) + allocation->size - cpu::host_view(pointer);
  const bool fits = extent.width <= room && (extent.height - 1) <= (room - extent.width) / pitch;
  require(fits, cudaErrorInvalidValue, "{} bytes were asked for, and the {} has {}",
          ((extent.height - 1) * pitch) + extent.width, role, room);
  return {cpu::host_view(pointer), pitch, false,
          allocation->kind == cpu::Heap::Kind::device || allocation->kind == cpu::Heap::Kind::variable};
}

void copy_rows(const Rows& to, const Rows& from, Extent extent) {
  if (to.pitch == extent.width && from.pitch == extent.width) extent = {extent.width * extent.height};
  for (size_t row = 0; row < extent.height; ++row) {
    cpu::check::check_copy(to.start + (row * to.pitch), from.start + (row * from.pitch), extent.width);
    cpu::copy_in_parallel(to.start + (row * to.pitch), from.start + (row * from.pitch), extent.width);
  }
}

void transfer(const Rows& to, const Rows& from, Extent extent) {
  const char* kind = to.device_only     ? (from.device_only ? "device to device" : "host to device")
                     : from.device_only ? "device to host"
                                        : "other copy";
  cpu::profile::run_copy(kind, extent.width * extent.height, [&] { copy_rows(to, from, extent); });
}

/// Runs `task` in the stream's order: later if the host may go on meanwhile, and otherwise now.
void run_in_order(Stream& stream, bool later, const cpu::Task& task) {
  if (later) {
    stream.submit(task);
    return;
  }
  stream.synchronize();
  task();
}

void copy(void* target, size_t target_pitch, const void* source, size_t source_pitch, Extent extent,
          cudaMemcpyKind kind, Order order) {
  require(kind >= cudaMemcpyHostToHost && kind <= cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection,
          "the direction is {}", static_cast<int>(kind));
  if (extent.width == 0 || extent.height == 0) return;
  require(extent.width <= target_pitch && extent.width <= source_pitch, cudaErrorInvalidPitchValue,
          "rows of {} bytes do not fit the pitches {} and {}", extent.width, target_pitch, source_pitch);
  const Rows to = examine("destination", target, target_pitch, extent,
                          kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice);
  const Rows from = examine("source", source, source_pitch, extent,
                            kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice);
  const std::shared_ptr<Stream> stream = Stream::from(order.value_or(nullptr));
  const bool captured = order && stream->capture_status() != cudaStreamCaptureStatusNone;
  if (order && !captured && from.pageable && !to.pageable && (stream->busy() || cpu::check::is_checking_program())) {
    const auto staged = std::make_shared<std::vector<std::byte>>(extent.width * extent.height);
    const Rows held{staged->data(), extent.width, false, false};
    copy_rows(held, from, extent);
    stream->submit([to, held, extent, staged] { transfer(to, held, extent); });
    return;
  }
  const bool later = captured || (order ? !to.pageable && !from.pageable : to.device_only && from.device_only);
  run_in_order(*stream, later, [=] { transfer(to, from, extent); });
}

void fill(void* target, size_t pitch, int value, Extent extent, Order order) {
  if (extent.width == 0 || extent.height == 0) return;
  require(extent.width <= pitch, cudaErrorInvalidValue, "rows of {} bytes do not fit the pitch {}", extent.width,
          pitch);
  const Rows to = examine("destination", target, pitch, extent, true);
  run_in_order(*Stream::from(order.value_or(nullptr)), order || to.device_only, [=] {
    cpu::profile::run_copy("fill", extent.width * extent.height, [&] {
      for (size_t row = 0; row < extent.height; ++row) {
        cpu::check::check_fill(to.start + (row * pitch), extent.width);
        cpu::fill_in_parallel(to.start + (row * pitch), static_cast<std::uint8_t>(value), extent.width);
      }
    });
  });
}

void copy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind, Order order) {
  copy(to, bytes, from, bytes, {bytes}, kind, order);
}

void copy_between_devices(void* to, int to_device, const void* from, int from_device, size_t bytes, Order order) {
  require(to_device == 0 && from_device == 0, cudaErrorInvalidDevice, "there is only device 0");
  copy(to, from, bytes, cudaMemcpyDeviceToDevice, order);
}

std::byte* inside_symbol(const void* symbol, size_t offset, size_t bytes, cudaMemcpyKind kind, cudaMemcpyKind usual) {
  const std::span<std::byte> storage = find_variable(symbol);
  require(offset <= storage.size() && bytes <= storage.size() - offset, cudaErrorInvalidValue,
          "{} bytes at offset {} do not fit a variable of {} bytes", bytes, offset, storage.size());
  require(kind == usual || kind >= cudaMemcpyDeviceToDevice, cudaErrorInvalidMemcpyDirection,
          "the direction does not suit a symbol");
  return storage.data() + offset;
}

void copy_to_symbol(const void* symbol, const void* from, size_t bytes, size_t offset, cudaMemcpyKind kind,
                    Order order) {
  copy(inside_symbol(symbol, offset, bytes, kind, cudaMemcpyHostToDevice), from, bytes, kind, order);
}

void copy_from_symbol(void* to, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind, Order order) {
  copy(to, inside_symbol(symbol, offset, bytes, kind, cudaMemcpyDeviceToHost), bytes, kind, order);
}

}  // namespace

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return call(__func__, [&] { copy(to, from, bytes, kind, std::nullopt); });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  return call(__func__, [&] { copy(to, from, bytes, kind, stream); });
}

cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                         cudaMemcpyKind kind) {
  return call(__func__, [&] { copy(to, to_pitch, from, from_pitch, {width, height}, kind, std::nullopt); });
}

cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                              size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  return call(__func__, [&] { copy(to, to_pitch, from, from_pitch, {width, height}, kind, stream); });
}

cudaError_t cudaMemcpyPeer(void* to, int to_device, const void* from, int from_device, size_t bytes) {
  return call(__func__, [&] { copy_between_devices(to, to_device, from, from_device, bytes, std::nullopt); });
}

cudaError_t cudaMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device, size_t bytes,
                                cudaStream_t stream) {
  return call(__func__, [&] { copy_between_devices(to, to_device, from, from_device, bytes, stream); });
}

cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, size_t bytes, size_t offset, cudaMemcpyKind kind) {
  return call(__func__, [&] { copy_to_symbol(symbol, from, bytes, offset, kind, std::nullopt); });
}

cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t bytes, size_t offset,
                                    cudaMemcpyKind kind, cudaStream_t stream) {
  return call(__func__, [&] { copy_to_symbol(symbol, from, bytes, offset, kind, stream); });
}

cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind) {
  return call(__func__, [&] { copy_from_symbol(to, symbol, bytes, offset, kind, std::nullopt); });
}

cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind,
                                      cudaStream_t stream) {
  return call(__func__, [&] { copy_from_symbol(to, symbol, bytes, offset, kind, stream); });
}

cudaError_t cudaMemset(void* to, int value, size_t bytes) {
  return call(__func__, [&] { fill(to, bytes, value, {bytes}, std::nullopt); });
}

cudaError_t cudaMemsetAsync(void* to, int value, size_t bytes, cudaStream_t stream) {
  return call(__func__, [&] { fill(to, bytes, value, {bytes}, stream); });
}

cudaError_t cudaMemset2D(void* to, size_t pitch, int value, size_t width, size_t height) {
  return call(__func__, [&] { fill(to, pitch, value, {width, height}, std::nullopt); });
}

cudaError_t cudaMemset2DAsync(void* to, size_t pitch, int value, size_t width, size_t height, cudaStream_t stream) {
  return call(__func__, [&] { fill(to, pitch, value, {width, height}, stream); });
}
