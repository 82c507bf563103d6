#pragma once

#include <memory>
#include <string>
#include <vector>

#include "anywarp/device.h"
#include "check/checker.h"
#include "device/portable.h"
#include "profile/profile.h"

namespace anywarp {

class Toolchain;

/// One line of `anywarp doctor`.
struct Checkup {
  enum class State : std::uint8_t { found, absent, broken };  ///< `absent` is for what this machine does not need.
  State state;
  std::string subject, detail, remedy;
};

/// A family of devices. A back end is a folder that implements this, and a line in registry.cpp.
class Backend {
 public:
  virtual ~Backend() = default;
  /// At least one device, or an `unavailable` error that says why there is none.
  virtual const std::vector<Device*>& devices() = 0;
  /// What builds whole programs for `device`. Throws `unavailable`.
  virtual std::unique_ptr<Toolchain> toolchain(Device& device) = 0;
  /// Null if its devices cannot be checked.
  virtual std::unique_ptr<Checker> start_checker() { return nullptr; }
  /// Null if it cannot count what a GPU would do.
  virtual std::unique_ptr<Profiler> start_profiler(const ProfilerOptions& /*options*/) { return nullptr; }
  /// Null if it has no compiler of its own.
  virtual std::unique_ptr<PortableModule> compile_portable(std::string_view /*source*/,
                                                           const CompileOptions& /*options*/) {
    return nullptr;
  }
  virtual std::vector<Checkup> examine() = 0;
};

}  // namespace anywarp
