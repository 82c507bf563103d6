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

thread_local int current = 0;

std::uint64_t bit_of(int device) { return std::uint64_t{1} << device; }

void check_peers(int device, int peer) {
  check_device(device);
  check_device(peer);
  require(device != peer, cudaErrorInvalidDevice, "device {} is not its own peer", peer);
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
  cudaDeviceProp properties = anywarp::cpu::device_properties();
  properties.pciBusID = device;
  return properties;
}

int attribute_of(int device, cudaDeviceAttr attribute) {
  check_device(device);
  if (attribute == cudaDevAttrPciBusId) return device;
  if (const auto value = anywarp::cpu::device_attribute(attribute)) return *value;
  throw Failure(cudaErrorInvalidValue,
                fmt::format("the CPU device has no attribute number {}", static_cast<int>(attribute)));
}

}  // namespace

int anywarp::cudart::current_device() { return current; }

void anywarp::cudart::check_device(int device) {
  const int count = Machine::instance().device_count;
  require(device >= 0 && device < count, cudaErrorInvalidDevice,
          "there is no device {}; the last is {}, and ANYWARP_CPU_DEVICES sets how many there are", device, count - 1);
}

/// The bridge to MPI has this, if it is linked in.
extern "C" __attribute__((weak)) void __anywarpBeforeReset();

cudaError_t cudaGetDeviceCount(int* count) {
  return query(__func__, [&] { out(count) = Machine::instance().device_count; });
}

cudaError_t cudaGetDevice(int* device) {
  return query(__func__, [&] { out(device) = current; });
}

cudaError_t cudaSetDevice(int device) {
  return query(__func__, [&] {
    check_device(device);
    current = device;
  });
}

cudaError_t cudaChooseDevice(int* device, const cudaDeviceProp* /*wishes*/) { return cudaGetDevice(device); }

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return query(__func__, [&] { out(properties) = describe(device); });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return query(__func__, [&] { out(value) = attribute_of(device, attribute); });
}

cudaError_t cudaDeviceSynchronize() {
  return call(__func__, [] { synchronize_device(); });
}

cudaError_t cudaDeviceReset() {
  if (__anywarpBeforeReset) __anywarpBeforeReset();
  return query(__func__, [] {
    wind_up(current);
    Machine::instance().peers.at(current) = 0;
    for (auto& peers : Machine::instance().peers) peers &= ~bit_of(current);
    RunnableGraphHandles::all().clear();
    GraphHandles::all().clear();
    ArrayHandles::all().clear();
    reset_pools();
    EventHandles::all().clear();
    StreamHandles::all().clear();
    Machine::instance().heap.release_users_memory(current);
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
    out(can) = device != peer ? 1 : 0;
  });
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags) {
  return call(__func__, [&] {
    check_peers(current, peer);
    require(flags == 0, cudaErrorInvalidValue, "the flags are {}", flags);
    require(!(Machine::instance().peers.at(current).fetch_or(bit_of(peer)) & bit_of(peer)),
            cudaErrorPeerAccessAlreadyEnabled, "device {} reaches device {} already", current, peer);
  });
}

cudaError_t cudaDeviceDisablePeerAccess(int peer) {
  return call(__func__, [&] {
    check_device(peer);
    synchronize_device();
    require((Machine::instance().peers.at(current).fetch_and(~bit_of(peer)) & bit_of(peer)) != 0,
            cudaErrorPeerAccessNotEnabled, "device {} has no access to device {}", current, peer);
  });
}

cudaError_t cudaDeviceGetP2PAttribute(int* value, cudaDeviceP2PAttr attribute, int device, int peer) {
  return query(__func__, [&] {
    check_peers(device, peer);
    require(attribute >= cudaDevP2PAttrPerformanceRank && attribute <= cudaDevP2PAttrCudaArrayAccessSupported,
            cudaErrorInvalidValue, "the attribute is unknown");
    out(value) = attribute == cudaDevP2PAttrPerformanceRank ? 0 : 1;
  });
}

/// No line of the CPU's caches persists.
cudaError_t cudaCtxResetPersistingL2Cache() {
  return call(__func__, [] {});
}

cudaError_t cudaDriverGetVersion(int* version) { return cudaRuntimeGetVersion(version); }

cudaError_t cudaRuntimeGetVersion(int* version) {
  return query(__func__, [&] { out(version) = CUDART_VERSION; });
}
