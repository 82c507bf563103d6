#include "cpu/frontend/device_image.h"

#include <llvm/Bitcode/BitcodeWriter.h>

#include "base/fail.h"
#include "base/installation.h"
#include "base/text.h"
#include "cpu/lower/module_layout.h"
#include "cpu/lower/primitives.h"
#include "cpu/lower/retarget.h"
#include "program/toolchain.h"

namespace anywarp::cpu {
namespace {

bool comes_from_runtime(const llvm::GlobalValue& global) {
  return global.getName().starts_with("llvm.") || primitive_named(global.getName()) != Primitive::none ||
         is_shared(global);
}

}  // namespace

std::vector<std::string> cuda_flags(const std::string& prelude) {
  // The SDK's version selects the cudaLaunchKernel calling convention.
  std::vector<std::string> flags = split(
      "-x cuda -nocudainc -nocudalib --cuda-path=/nonexistent --cuda-gpu-arch=sm_80 --cuda-feature=+ptx80 "
      "-Xclang -target-sdk-version=12.8 --no-offload-new-driver -D__CUDACC__ -D__CUDACC_VER_MAJOR__=13 "
      "-D__CUDACC_VER_MINOR__=0 -D__CUDACC_EXTENDED_LAMBDA__ -D__ANYWARP__",
      " ");
  flags.insert(flags.end(), {"-include", installation::data_folder() / "include" / prelude});
  return flags;
}

std::vector<std::string> device_side_flags(bool fuse_multiply_add) {
  // Programs pun types, fall off the ends of functions and loop for ever, and work on a GPU.
  std::vector<std::string> flags = split(
      "--cuda-device-only -emit-llvm -S -O1 -gline-tables-only -fno-strict-aliasing -fno-strict-return "
      "-fno-finite-loops -funroll-loops -fno-math-errno -fno-discard-value-names -fdebug-compilation-dir=.",
      " ");
  flags.emplace_back(fuse_multiply_add ? "-ffp-contract=fast-honor-pragmas" : "-ffp-contract=off");
  return flags;
}

DeviceImage make_device_image(llvm::Module& module, bool relocatable) {
  retarget(module);
  DeviceImage image;
  for (const llvm::GlobalValue& global : module.global_values()) {
    if (comes_from_runtime(global) || global.hasLocalLinkage() || global.hasLinkOnceLinkage()) continue;
    if (global.hasAvailableExternallyLinkage()) continue;
    (global.isDeclaration()     ? image.undefined
     : global.isWeakForLinker() ? image.weak
                                : image.strong)
        .emplace_back(global.getName());
    if (global.isDeclaration() && !relocatable) {
      throw NeedsRelocatableCode(
          fmt::format("{}error: device code uses `{}`, which this file does not define\n"
                      "help: if another file does, compile both with -rdc=true; a definition needs __device__ as its "
                      "declaration does\n",
                      location_of_use(global), source_name(global.getName().str())));
    }
  }
  const ModuleSummary summary = summarize(module);
  check_resource_limits(module, summary);
  image.has_managed_variables =
      llvm::any_of(summary.variables, [](const VariableSummary& variable) { return variable.managed; });
  llvm::raw_string_ostream stream(image.bitcode);
  llvm::WriteBitcodeToFile(module, stream);
  return image;
}

}  // namespace anywarp::cpu
