#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>

#include "cudart/devices.h"
#include "cudart/status.h"

namespace anywarp::cudart {

/// The objects behind one kind of handle. A handle is a number that is never used twice, so a stale one is an error.
template <typename Handle, typename Object>
class Handles {
 public:
  /// Never destroyed: programs free things from static destructors.
  static Handles& all() {
    static Handles& handles = *new Handles;
    return handles;
  }

  Handle add(std::shared_ptr<Object> object) {
    const std::scoped_lock lock(mutex_);
    return objects_.emplace(reinterpret_cast<Handle>(next_ += 16), Entry{std::move(object), current_device()})
        .first->first;
  }

  /// Null if there is none.
  std::shared_ptr<Object> find(Handle handle) {
    const std::scoped_lock lock(mutex_);
    const auto found = objects_.find(handle);
    return found == objects_.end() ? nullptr : found->second.object;
  }

  std::shared_ptr<Object> get(Handle handle, cudaError_t code = cudaErrorInvalidResourceHandle) {
    std::shared_ptr<Object> found = find(handle);
    require(found != nullptr, code, "the handle was never created, or has been destroyed");
    return found;
  }

  void remove(Handle handle, cudaError_t code = cudaErrorInvalidResourceHandle) {
    const std::shared_ptr<Object> last_owner = get(handle, code);
    const std::scoped_lock lock(mutex_);
    objects_.erase(handle);
  }

  /// For an object that another owns.
  void forget(Handle handle) {
    const std::scoped_lock lock(mutex_);
    objects_.erase(handle);
  }

  /// Forgets those that were made on the current device.
  void clear() {
    const std::scoped_lock lock(mutex_);
    std::erase_if(objects_, [](const auto& entry) { return entry.second.device == current_device(); });
  }

 private:
  struct Entry {
    std::shared_ptr<Object> object;
    int device;
  };

  std::mutex mutex_;
  std::map<Handle, Entry> objects_;
  std::uintptr_t next_ = 0x1000;
};

}  // namespace anywarp::cudart
