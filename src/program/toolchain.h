#pragma once

#include <optional>
#include <string>
#include <vector>

#include "anywarp/error.h"
#include "base/dependencies.h"
#include "program/options.h"

namespace anywarp {

struct StepResult {
  Dependencies dependencies;
  std::string warnings;
};

/// A file uses device code that it does not define, and was not compiled as relocatable.
class NeedsRelocatableCode : public Error {
 public:
  explicit NeedsRelocatableCode(const std::string& message) : Error(ErrorKind::compile, message) {}
};

/// Builds whole programs for one device. A failed step throws `compile` with the diagnostics.
class Toolchain {
 public:
  virtual ~Toolchain() = default;
  /// Differs between toolchains that give different results.
  [[nodiscard]] virtual std::string identity() const = 0;
  /// A source of ours that every program is linked with.
  [[nodiscard]] virtual std::optional<Input> support_source() const { return std::nullopt; }
  virtual StepResult compile(const Input& source, const CompileFlags& flags, const Path& object) = 0;
  /// Returns the warnings.
  virtual std::string link(const std::vector<Path>& objects, const BuildOptions& options, const Path& output) = 0;
};

}  // namespace anywarp
