#pragma once

#include "opencl/queue.h"

namespace anywarp::opencl {

/// Builds OpenCL C. Throws `compile` with the device's own diagnostics, and returns any others in `warnings`.
Owned build_program(const Target& target, const std::string& source, std::string flags,
                    std::string* warnings = nullptr);

/// For `Dialect::portable`: each kernel is written out as OpenCL C when it is first asked for.
std::shared_ptr<Module> compile_translated(const Target& target, std::string_view source,
                                           const CompileOptions& options);

/// For `Dialect::opencl`.
std::shared_ptr<Module> compile_native(const Target& target, std::string_view source, const CompileOptions& options);

/// What the two kinds share.
class ModuleWithoutVariables : public Module {
 public:
  [[nodiscard]] std::vector<std::string> variable_symbols() const final { return {}; }
  Memory variable(std::string_view name) final;
};

}  // namespace anywarp::opencl
