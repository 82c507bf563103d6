/// The device side of a file, from clang's flags to the bitcode that the runtime loads.
#pragma once

#include <llvm/IR/Module.h>

#include <string>
#include <vector>

namespace anywarp::cpu {

/// Flags that make clang read CUDA with no toolkit. `prelude` is one of our headers, forced in first.
std::vector<std::string> cuda_flags(const std::string& prelude);
std::vector<std::string> device_side_flags(bool fuse_multiply_add);

struct DeviceImage {
  std::string bitcode;
  /// For relocatable code: what the file defines for others, of which `weak` may be defined again, and what it needs.
  std::vector<std::string> strong, weak, undefined;
  bool has_managed_variables = false;
};

/// Throws `compile`; `NeedsRelocatableCode` if something is undefined and the code is not `relocatable`.
DeviceImage make_device_image(llvm::Module& module, bool relocatable);

}  // namespace anywarp::cpu
