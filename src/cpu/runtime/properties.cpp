#include "cpu/runtime/properties.h"

#include <algorithm>
#include <array>
#include <climits>

#include "cpu/runtime/machine.h"

namespace anywarp::cpu {

cudaDeviceProp device_properties() {
  const DeviceInfo& info = Machine::instance().info;
  cudaDeviceProp properties{};
  info.name.copy(properties.name, sizeof properties.name - 1);
  properties.totalGlobalMem = info.memory_bytes;
  properties.totalConstMem = info.constant_bytes;
  properties.memPitch = INT_MAX;
  properties.textureAlignment = 512;
  properties.texturePitchAlignment = 32;
  properties.maxTexture1D = 1 << 17;
  std::ranges::copy(std::array{1 << 17, 1 << 16}, properties.maxTexture2D);
  std::ranges::fill(properties.maxTexture3D, 1 << 14);
  std::ranges::copy(std::array{1 << 15, 1 << 11}, properties.maxTexture1DLayered);
  std::ranges::copy(std::array{1 << 15, 1 << 15, 1 << 11}, properties.maxTexture2DLayered);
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
  // Hints about the cache are accepted, and programs ask for these first.
  properties.l2CacheSize = properties.persistingL2CacheMaxSize = 1 << 20;
  properties.accessPolicyMaxWindowSize = 1 << 27;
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

std::optional<int> device_attribute(int number) {
  const cudaDeviceProp properties = device_properties();
  switch (number) {
#define ANYWARP_ATTRIBUTE(name, code, field) \
  case code:                                 \
    return static_cast<int>(properties.field);
#include "anywarp/attributes.def"
#undef ANYWARP_ATTRIBUTE
    default:
      return std::nullopt;
  }
}

}  // namespace anywarp::cpu
