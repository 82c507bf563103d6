// The runtime API for describing and controlling the device.
#include <algorithm>
#include <array>
#include <atomic>

#include "cpu/runtime/machine.h"
#include "cpu/runtime/properties.h"
#include "cudart/arrays.h"
#include "cudart/images.h"
#include "cudart/pools.h"
#include "cudart/stream.h"

using namespace anywarp::cudart;
using anywarp::cpu::Machine;

namespace {

// Preferences that are remembered, and that nothing here needs to follow.
std::atomic<unsigned> device_flags = cudaDeviceMapHost;
std::atomic<cudaFuncCache> cache_preference = cudaFuncCachePreferNone;
std::atomic<cudaSharedMemConfig> bank_size = cudaSharedMemBankSizeFourByte;
std::atomic<size_t> printf_bytes = anywarp::cpu::kMostHeldOutput, persisting_bytes = 0;

void check_device(int device) {
  require(device == 0, cudaErrorInvalidDevice, "there is no device {}; the CPU is device 0", device);
}

std::atomic<size_t>& limit_named(cudaLimit limit) {
  if (limit == cudaLimitStackSize) return Machine::instance().stack_bytes;
  if (limit == cudaLimitMallocHeapSize) return Machine::instance().kernel_heap_bytes;
  if (limit == cudaLimitPersistingL2CacheSize) return persisting_bytes;
  require(limit == cudaLimitPrintfFifoSize, cudaErrorUnsupportedLimit, "the CPU device has no limit number {}",
          static_cast<int>(limit));
  return printf_bytes;
}

cudaDeviceProp describe(int device) {
  check_device(device);
  return anywarp::cpu::device_properties();
}

int attribute_of(int device, cudaDeviceAttr attribute) {
  check_device(device);
  if (const auto value = anywarp::cpu::device_attribute(attribute)) return *value;
  throw Failure(cudaErrorInvalidValue,
                fmt::format("the CPU device has no attribute number {}", static_cast<int>(attribute)));
}

}  // namespace

cudaError_t cudaGetDeviceCount(int* count) {
  return query(__func__, [&] { out(count) = 1; });
}

cudaError_t cudaGetDevice(int* device) {
  return query(__func__, [&] { out(device) = 0; });
}

cudaError_t cudaSetDevice(int device) {
  return query(__func__, [&] { check_device(device); });
}

cudaError_t cudaChooseDevice(int* device, const cudaDeviceProp* /*wishes*/) { return cudaGetDevice(device); }

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return query(__func__, [&] { out(properties) = describe(device); });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return query(__func__, [&] { out(value) = attribute_of(device, attribute); });
}

cudaError_t cudaDeviceSynchronize() { return call(__func__, synchronize_device); }

cudaError_t cudaDeviceReset() {
  return query(__func__, [] {
    wind_up();
    RunnableGraphHandles::all().clear();
    GraphHandles::all().clear();
    ArrayHandles::all().clear();
    reset_pools();
    EventHandles::all().clear();
    StreamHandles::all().clear();
    Machine::instance().heap.release_users_memory();
    reset_variables();
  });
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return call(__func__, [&] {
    require(flags < 2 * cudaDeviceLmemResizeToMax, cudaErrorInvalidValue, "the flags are {}", flags);
    device_flags = flags | cudaDeviceMapHost;
  });
}

cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return query(__func__, [&] { out(flags) = device_flags; });
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  return call(__func__, [&] {
    require(limit != cudaLimitStackSize || value <= anywarp::cpu::kLocalLimit, cudaErrorInvalidValue,
            "a thread's stack may have {} bytes", anywarp::cpu::kLocalLimit);
    limit_named(limit) = value;
  });
}

cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
  return call(__func__, [&] { out(value) = limit_named(limit); });
}

cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache preference) {
  return call(__func__, [&] { cache_preference = preference; });
}

cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache* preference) {
  return call(__func__, [&] { out(preference) = cache_preference; });
}

cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig banks) {
  return call(__func__, [&] { bank_size = banks; });
}

cudaError_t cudaDeviceGetSharedMemConfig(cudaSharedMemConfig* banks) {
  return call(__func__, [&] { out(banks) = bank_size; });
}

cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer) {
  return query(__func__, [&] {
    check_device(device);
    check_device(peer);
    out(can) = 0;
  });
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned /*flags*/) {
  return call(__func__, [&] {
    throw Failure(cudaErrorInvalidDevice, fmt::format("device {} is no peer of the only device", peer));
  });
}

cudaError_t cudaDeviceDisablePeerAccess(int peer) {
  return call(__func__, [&] {
    check_device(peer);
    throw Failure(cudaErrorPeerAccessNotEnabled, "a device is not its own peer");
  });
}

cudaError_t cudaDeviceGetP2PAttribute(int* /*value*/, cudaDeviceP2PAttr /*attribute*/, int /*device*/, int peer) {
  return cudaDeviceEnablePeerAccess(peer, 0);
}

/// No line of the CPU's caches persists.
cudaError_t cudaCtxResetPersistingL2Cache() {
  return call(__func__, [] {});
}

cudaError_t cudaDriverGetVersion(int* version) { return cudaRuntimeGetVersion(version); }

cudaError_t cudaRuntimeGetVersion(int* version) {
  return query(__func__, [&] { out(version) = CUDART_VERSION; });
}
