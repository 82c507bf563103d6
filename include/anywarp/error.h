#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace anywarp {

enum class ErrorKind : std::uint8_t {
  invalid_argument,  ///< The caller's mistake; nothing was changed.
  wrong_type,        ///< These four are the caller's mistakes too.
  bad_index,
  bad_axis,
  overflow,
  linear_algebra,  ///< A matrix is singular, or the like.
  compile,         ///< The message holds the compiler's diagnostics.
  out_of_memory,
  launch_limit,     ///< A launch beyond what the device allows; it did not start.
  illegal_address,  ///< This kind and the next three are faults of a running kernel.
  assertion,
  trap,
  stack_overflow,
  device_lost,  ///< An earlier fault has made a GPU unusable for the rest of the process.
  unavailable,  ///< A device, library or tool is missing or unusable.
  unsupported,
  system,    ///< The operating system or a driver refused.
  internal,  ///< A bug in anywarp.
};

/// Everything that anywarp throws. The message names the operation, the rule and the values received.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  [[nodiscard]] ErrorKind kind() const noexcept { return kind_; }

 private:
  ErrorKind kind_;
};

}  // namespace anywarp
