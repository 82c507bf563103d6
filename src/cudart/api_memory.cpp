// The runtime API for allocating and describing memory.
#include "cpu/check/program.h"
#include "cpu/runtime/machine.h"
#include "cudart/images.h"
#include "cudart/pools.h"
#include "cudart/stream.h"

using namespace anywarp::cudart;
using anywarp::cpu::Heap;
using anywarp::cpu::host_view;
using enum Heap::Kind;

namespace {

constexpr size_t kPitchAlignment = 512;

Heap& heap() { return anywarp::cpu::Machine::instance().heap; }

std::uintptr_t number(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

void allocate(void** memory, size_t bytes, Heap::Kind kind) {
  out(memory) = nullptr;
  if (bytes > 0) *memory = reinterpret_cast<void*>(heap().allocate(bytes, kind, current_device()));
}

bool starts(const void* pointer, Heap::Kind kind) {
  const auto allocation = heap().find(number(pointer));
  return allocation && allocation->kind == kind && host_view(allocation->start) == host_view(pointer);
}

void require_freeable(const void* memory) {
  require(starts(memory, device) || starts(memory, managed), cudaErrorInvalidValue,
          "{} is not from cudaMalloc or cudaMallocManaged, or was freed before", memory);
}

/// All memory is equally near here, so a hint about its place only has to be valid.
void check_hint(const void* memory, size_t bytes, cudaMemLocation place) {
  const auto allocation = heap().find(number(memory));
  require(allocation && (allocation->kind == managed || allocation->kind == host_variable) &&
              bytes <= allocation->start + allocation->size - number(memory),
          cudaErrorInvalidValue, "the {} bytes at {} are not all managed memory", bytes, memory);
  if (place.type == cudaMemLocationTypeDevice) check_device(place.id);
}

}  // namespace

Work anywarp::cudart::freeing_work(void* memory) {
  require_freeable(memory);
  leave_pool(memory);
  // It goes with the task: once that has run, or with the last graph that could run it again.
  const std::shared_ptr<void> owner(memory, [](void* pointer) { heap().release(number(pointer)); });
  return {cudaGraphNodeTypeMemFree, [owner, bytes = heap().find(number(memory)).value_or(Heap::Allocation{}).size] {
            cpu::check::check_fill(host_view(owner.get()), bytes);  // Other streams must be done with it.
          }};
}

cudaError_t cudaMalloc(void** memory, size_t bytes) {
  return call(__func__, [&] { allocate(memory, bytes, device); });
}

cudaError_t cudaMallocManaged(void** memory, size_t bytes, unsigned flags) {
  return call(__func__, [&] {
    require(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost, cudaErrorInvalidValue, "the flags are {}",
            flags);
    allocate(memory, bytes, managed);
  });
}

cudaError_t cudaMallocPitch(void** memory, size_t* pitch, size_t width, size_t height) {
  return call(__func__, [&] {
    size_t bytes = 0;
    out(pitch) = anywarp::platform::round_up(width, kPitchAlignment);
    require(*pitch >= width && !__builtin_mul_overflow(*pitch, height, &bytes), cudaErrorMemoryAllocation,
            "{} rows of {} bytes are too many", height, width);
    allocate(memory, bytes, device);
  });
}

cudaError_t cudaMallocHost(void** memory, size_t bytes) {
  return call(__func__, [&] { allocate(memory, bytes, pinned); });
}

cudaError_t cudaHostAlloc(void** memory, size_t bytes, unsigned flags) {
  return call(__func__, [&] {
    require(flags < 2 * cudaHostAllocWriteCombined, cudaErrorInvalidValue, "the flags are {}", flags);
    allocate(memory, bytes, pinned);
  });
}

cudaError_t cudaFree(void* memory) {
  return call(__func__, [&] {
    if (!memory) return;
    require_freeable(memory);
    synchronize_device(anywarp::cpu::kNoDevice);  // Peers may be using it.
    leave_pool(memory);
    heap().release(number(memory));
  });
}

cudaError_t cudaFreeAsync(void* memory, cudaStream_t stream) {
  return call(__func__, [&] {
    if (!memory) return;
    const std::shared_ptr<Stream> own = Stream::from(stream);
    own->submit(freeing_work(memory));
  });
}

cudaError_t cudaFreeHost(void* memory) {
  return call(__func__, [&] {
    if (!memory) return;
    require(starts(memory, pinned), cudaErrorInvalidValue,
            "{} is not from cudaMallocHost or cudaHostAlloc, or was freed before", memory);
    synchronize_device(anywarp::cpu::kNoDevice);
    heap().release(number(memory));
  });
}

cudaError_t cudaHostRegister(void* memory, size_t bytes, unsigned /*flags*/) {
  return call(__func__, [&] {
    const auto known = heap().find(number(memory));
    require(memory && bytes > 0 && (!known || known->kind == registered), cudaErrorInvalidValue,
            "{} is not plain host memory", memory);
    require(heap().adopt(memory, bytes, registered), cudaErrorHostMemoryAlreadyRegistered,
            "part of the range is registered already");
  });
}

cudaError_t cudaHostUnregister(void* memory) {
  return call(__func__, [&] {
    require(starts(memory, registered), cudaErrorHostMemoryNotRegistered, "{} was not registered", memory);
    synchronize_device(anywarp::cpu::kNoDevice);
    heap().release(number(memory));
  });
}

cudaError_t cudaHostGetDevicePointer(void** for_device, void* memory, unsigned flags) {
  return call(__func__, [&] {
    const auto allocation = heap().find(number(memory));
    require(flags == 0 && allocation && (allocation->kind == pinned || allocation->kind == registered),
            cudaErrorInvalidValue, "{} is not pinned memory", memory);
    out(for_device) = memory;
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  return call(__func__, [&] {
    void* address = const_cast<void*>(pointer);
    const auto allocation = heap().find(number(pointer));
    const int owner = allocation ? std::max(allocation->device, 0) : 0;
    if (!allocation) {
      out(attributes) = {cudaMemoryTypeUnregistered, cudaInvalidDeviceId, nullptr, address};
    } else if (allocation->kind == pinned || allocation->kind == registered) {
      out(attributes) = {cudaMemoryTypeHost, owner, address, address};
    } else if (allocation->kind == managed || allocation->kind == host_variable) {
      out(attributes) = {cudaMemoryTypeManaged, owner, address, address};
    } else {
      out(attributes) = {cudaMemoryTypeDevice, owner, address, nullptr};
    }
  });
}

cudaError_t cudaMemGetInfo(size_t* free_bytes, size_t* total_bytes) {
  return call(__func__, [&] {
    if (free_bytes) *free_bytes = heap().free_bytes();
    if (total_bytes) *total_bytes = anywarp::platform::total_memory();
  });
}

cudaError_t cudaMemPrefetchAsync(const void* memory, size_t bytes, cudaMemLocation place, unsigned /*flags*/,
                                 cudaStream_t stream) {
  return call(__func__, [&] {
    Stream::from(stream);
    check_hint(memory, bytes, place);
  });
}

cudaError_t cudaMemAdvise(const void* memory, size_t bytes, cudaMemoryAdvise advice, cudaMemLocation place) {
  const bool has_place = advice != cudaMemAdviseSetReadMostly && advice != cudaMemAdviseUnsetReadMostly;
  return call(__func__, [&] { check_hint(memory, bytes, has_place ? place : cudaMemLocation{}); });
}

cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void* memory, size_t bytes, unsigned /*flags*/) {
  return call(__func__, [&] {
    Stream::from(stream);
    check_hint(memory, bytes, {});
  });
}

cudaError_t cudaGetSymbolAddress(void** memory, const void* symbol) {
  return call(__func__, [&] { out(memory) = find_variable(symbol).data(); });
}

cudaError_t cudaGetSymbolSize(size_t* bytes, const void* symbol) {
  return call(__func__, [&] { out(bytes) = find_variable(symbol).size(); });
}
