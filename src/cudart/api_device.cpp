// The runtime API for describing and controlling the device.
#include <algorithm>
#include <array>
#include <atomic>

#include "cpu/runtime/machine.h"
#include "cudart/images.h"
#include "cudart/stream.h"

using namespace anywarp::cudart;
using anywarp::cpu::Machine;

namespace {

// Preferences that are remembered, and that nothing here needs to follow.
std::atomic<unsigned> device_flags = cudaDeviceMapHost;
std::atomic<cudaFuncCache> cache_preference = cudaFuncCachePreferNone;
std::atomic<cudaSharedMemConfig> bank_size = cudaSharedMemBankSizeFourByte;
std::atomic<size_t> printf_bytes = anywarp::cpu::kMostHeldOutput;

void check_device(int device) {
  require(device == 0, cudaErrorInvalidDevice, "there is no device {}; the CPU is device 0", device);
}

std::atomic<size_t>& limit_named(cudaLimit limit) {
  if (limit == cudaLimitStackSize) return Machine::instance().stack_bytes;
  if (limit == cudaLimitMallocHeapSize) return Machine::instance().kernel_heap_bytes;
  require(limit == cudaLimitPrintfFifoSize, cudaErrorUnsupportedLimit, "the CPU device has no limit number {}",
          static_cast<int>(limit));
  return printf_bytes;
}

/// What a CPU does not have is 0: a memory bus, a PCI address, textures.
cudaDeviceProp describe(int device) {
  check_device(device);
  const anywarp::DeviceInfo& info = Machine::instance().info;
  cudaDeviceProp properties{};
  info.name.copy(properties.name, sizeof properties.name - 1);
  properties.totalGlobalMem = info.memory_bytes;
  properties.totalConstMem = info.constant_bytes;
  properties.memPitch = INT_MAX;
  properties.textureAlignment = 512;
  properties.texturePitchAlignment = 32;
  properties.sharedMemPerBlock = info.shared_bytes_per_block;
  properties.sharedMemPerBlockOptin = info.max_shared_bytes_per_block;
  properties.reservedSharedMemPerBlock = 1024;
  properties.sharedMemPerMultiprocessor = properties.sharedMemPerBlockOptin + properties.reservedSharedMemPerBlock;
  properties.major = info.compute_major;
  properties.minor = info.compute_minor;
  properties.warpSize = info.warp_size;
  properties.multiProcessorCount = info.multiprocessors;
  properties.maxThreadsPerBlock = static_cast<int>(info.max_threads_per_block);
  std::ranges::copy(std::array{info.max_block.x, info.max_block.y, info.max_block.z}, properties.maxThreadsDim);
  std::ranges::copy(std::array{info.max_grid.x, info.max_grid.y, info.max_grid.z}, properties.maxGridSize);
  properties.maxThreadsPerMultiProcessor = 2048;
  properties.maxBlocksPerMultiProcessor = 32;
  properties.regsPerBlock = properties.regsPerMultiprocessor = 65536;
  properties.clockRate = 1000000;  // In kHz: the rate of clock64().
  properties.asyncEngineCount = 2;
  for (int* feature :
       {&properties.canMapHostMemory, &properties.concurrentKernels, &properties.deviceOverlap,
        &properties.unifiedAddressing, &properties.managedMemory, &properties.concurrentManagedAccess,
        &properties.hostRegisterSupported, &properties.streamPrioritiesSupported, &properties.globalL1CacheSupported,
        &properties.localL1CacheSupported, &properties.computePreemptionSupported, &properties.cooperativeLaunch,
        &properties.memoryPoolsSupported}) {
    *feature = 1;
  }
  return properties;
}

int attribute_of(const cudaDeviceProp& properties, cudaDeviceAttr attribute) {
  switch (attribute) {
#define ANYWARP_ATTRIBUTE(name, code, field) \
  case cudaDevAttr##name:                    \
    return static_cast<int>(properties.field);
#include "anywarp/attributes.def"
#undef ANYWARP_ATTRIBUTE
  }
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
  return query(__func__, [&] { out(value) = attribute_of(describe(device), attribute); });
}

cudaError_t cudaDeviceSynchronize() { return call(__func__, synchronize_device); }

cudaError_t cudaDeviceReset() {
  return query(__func__, [] {
    wind_up();
    RunnableGraphHandles::all().clear();
    GraphHandles::all().clear();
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

cudaError_t cudaDriverGetVersion(int* version) { return cudaRuntimeGetVersion(version); }

cudaError_t cudaRuntimeGetVersion(int* version) {
  return query(__func__, [&] { out(version) = CUDART_VERSION; });
}
