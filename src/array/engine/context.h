#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <string>
#include <unordered_map>

#include "array/engine/pool.h"

namespace anywarp::array {

class Storage;

/// What arrays need of one device. It lives until the process ends.
class Context {
 public:
  static Context& of(Device& device);
  /// That of the calling thread's innermost scope, or else of the default device.
  static Context& current();
  static std::vector<Context*> opened();

  /// Makes `timeline` and its device the calling thread's current ones, until `leave`.
  static void enter(std::shared_ptr<Timeline> timeline);
  static void leave();
  /// Makes them the calling thread's current ones outside any such scope.
  static void choose(std::shared_ptr<Timeline> timeline);

  /// `waiter` is given each call that waits for a device and touches no array, and must make it.
  using Waiter = void (*)(const std::function<void()>& call);
  static void set_waiter(Waiter waiter);

  /// The calling thread's current stream on this device.
  [[nodiscard]] Timeline& timeline() const;
  /// Makes a call that waits for the device.
  void wait(const std::function<void()>& call);
  /// Evaluates every pending value that somebody holds, but for constants.
  void settle();
  void synchronize();

  /// One of the library's own modules, compiled once for each `key`.
  const Kernel& kernel(const std::string& key, const char* name, const std::function<std::string()>& source);

  struct Counters {
    std::uint64_t kernels = 0;  ///< Distinct ones that were compiled, or taken from the disk cache.
    std::uint64_t launches = 0;
    std::atomic<double> copy_seconds = 0;
  };

  Device& device;
  const DeviceInfo& info;
  const std::shared_ptr<Timeline> default_timeline;
  Pool pool;
  Counters counters;
  bool times_copies = false;  ///< Copies to and from the host first wait for earlier work, which so is not counted.
  bool lost = false;          ///< A fault has ended the device's work for good, and has been reported.
  std::list<Storage*> pending;

 private:
  explicit Context(Device& device);

  std::unordered_map<std::string, std::shared_ptr<Kernel>> kernels_;
  std::unordered_map<std::string, std::shared_ptr<Module>> modules_;
};

}  // namespace anywarp::array
