// The runtime API for stream-ordered memory and its pools.
#include <algorithm>
#include <array>

#include "cpu/runtime/machine.h"
#include "cudart/pools.h"
#include "cudart/stream.h"

using namespace anywarp::cudart;

namespace {

struct Pool {
  int device = 0;
  std::uint64_t used = 0, most_used = 0, threshold = 0, limit = 0;
  std::array<int, 3> reuses{1, 1, 1};
};

using PoolHandles = Handles<cudaMemPool_t, Pool>;

struct Accounts {
  std::mutex mutex;  ///< It guards every pool too.
  struct Choice {
    cudaMemPool_t usual = nullptr, current = nullptr;
  };
  std::map<int, Choice> choices;
  std::map<const void*, std::pair<std::shared_ptr<Pool>, size_t>> allocations;

  Choice& of(int device) {
    Choice& choice = choices[device];
    if (!PoolHandles::all().find(choice.usual))
      choice.usual = PoolHandles::all().add(std::make_shared<Pool>(Pool{device}));
    if (!PoolHandles::all().find(choice.current)) choice.current = choice.usual;
    return choice;
  }
};

Accounts& accounts() {
  static Accounts& all = *new Accounts;
  return all;
}

std::shared_ptr<Pool> pool_of(cudaMemPool_t handle) { return PoolHandles::all().get(handle, cudaErrorInvalidValue); }

cudaError_t with_accounts(const char* name, int device, const std::function<void()>& body) {
  return call(name, [&] {
    require(device >= 0 && device < anywarp::cpu::Machine::instance().device_count, cudaErrorInvalidValue,
            "there is no device {}", device);
    const std::scoped_lock lock(accounts().mutex);
    body();
  });
}

void allocate(void** memory, size_t bytes, std::optional<cudaMemPool_t> handle, cudaStream_t stream) {
  const std::shared_ptr<Stream> own = Stream::from(stream);
  out(memory) = nullptr;
  if (bytes == 0) return;
  if (own->capture_status() != cudaStreamCaptureStatusNone) own->submit(Work{cudaGraphNodeTypeMemAlloc});
  const std::scoped_lock lock(accounts().mutex);
  const std::shared_ptr<Pool> pool = pool_of(handle.value_or(accounts().of(own->device).current));
  require(pool->limit == 0 || bytes <= pool->limit - pool->used, cudaErrorMemoryAllocation,
          "the pool may hold {} bytes", pool->limit);
  *memory = reinterpret_cast<void*>(
      anywarp::cpu::Machine::instance().heap.allocate(bytes, anywarp::cpu::Heap::Kind::device, pool->device));
  accounts().allocations[*memory] = {pool, bytes};
  pool->most_used = std::max(pool->most_used, pool->used += bytes);
}

}  // namespace

void anywarp::cudart::leave_pool(const void* memory) {
  const std::scoped_lock lock(accounts().mutex);
  if (const auto entry = accounts().allocations.extract(memory)) entry.mapped().first->used -= entry.mapped().second;
}

void anywarp::cudart::reset_pools() {
  const std::scoped_lock lock(accounts().mutex);
  std::erase_if(accounts().allocations,
                [](const auto& entry) { return entry.second.first->device == current_device(); });
  PoolHandles::all().clear();
  accounts().choices.erase(current_device());
}

cudaError_t cudaMallocAsync(void** memory, size_t bytes, cudaStream_t stream) {
  return call(__func__, [&] { allocate(memory, bytes, std::nullopt, stream); });
}

cudaError_t cudaMallocFromPoolAsync(void** memory, size_t bytes, cudaMemPool_t pool, cudaStream_t stream) {
  return call(__func__, [&] { allocate(memory, bytes, pool, stream); });
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  return call(__func__, [&] {
    const cudaMemLocation place = in(properties).location;
    require(properties->allocType == cudaMemAllocationTypePinned && place.type == cudaMemLocationTypeDevice,
            cudaErrorInvalidValue, "a pool here is of pinned memory on a device");
    check_device(place.id);
    out(pool) = PoolHandles::all().add(std::make_shared<Pool>(Pool{.device = place.id, .limit = properties->maxSize}));
  });
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
  return with_accounts(__func__, 0, [&] {
    require(pool != accounts().of(pool_of(pool)->device).usual, cudaErrorInvalidValue,
            "the default pool cannot be destroyed");
    PoolHandles::all().remove(pool, cudaErrorInvalidValue);
  });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  return with_accounts(__func__, 0, [&] {
    Pool& own = *pool_of(pool);
    if (attribute > 0 && attribute < cudaMemPoolAttrReleaseThreshold) {
      own.reuses.at(attribute - 1) = in(static_cast<int*>(value));
    } else if (const std::uint64_t number = in(static_cast<std::uint64_t*>(value));
               attribute == cudaMemPoolAttrReleaseThreshold) {
      own.threshold = number;
    } else {
      require((attribute == cudaMemPoolAttrUsedMemHigh || attribute == cudaMemPoolAttrReservedMemHigh) && number == 0,
              cudaErrorInvalidValue, "of a pool's figures only the peaks can be set, to zero");
      own.most_used = own.used;
    }
  });
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  return with_accounts(__func__, 0, [&] {
    const Pool& own = *pool_of(pool);
    require(attribute > 0 && attribute <= cudaMemPoolAttrUsedMemHigh, cudaErrorInvalidValue,
            "the attribute is unknown");
    if (attribute < cudaMemPoolAttrReleaseThreshold) {
      out(static_cast<int*>(value)) = own.reuses.at(attribute - 1);
    } else {
      const std::array figures{own.threshold, own.used, own.most_used, own.used, own.most_used};
      out(static_cast<std::uint64_t*>(value)) = figures.at(attribute - cudaMemPoolAttrReleaseThreshold);
    }
  });
}

cudaError_t cudaMemPoolSetAccess(cudaMemPool_t pool, const cudaMemAccessDesc* rights, size_t count) {
  return call(__func__, [&] {
    const int owner = pool_of(pool)->device;
    for (size_t i = 0; i < count; ++i) {
      const auto& [place, flags] = (&in(rights))[i];
      check_device(place.id);
      require(place.id == owner, cudaErrorNotSupported,
              "the CPU devices give peers no access by pool; use cudaDeviceEnablePeerAccess");
      require(flags == cudaMemAccessFlagsProtReadWrite, cudaErrorInvalidDevice,
              "a device can always read and write its pools");
    }
  });
}

/// A pool holds no spare memory.
cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t /*kept_bytes*/) {
  return call(__func__, [&] { pool_of(pool); });
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int device) {
  return with_accounts(__func__, device, [&] { out(pool) = accounts().of(device).usual; });
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t* pool, int device) {
  return with_accounts(__func__, device, [&] { out(pool) = accounts().of(device).current; });
}

cudaError_t cudaDeviceSetMemPool(int device, cudaMemPool_t pool) {
  return with_accounts(__func__, device, [&] {
    pool_of(pool);
    accounts().of(device).current = pool;
  });
}
