#include "cpu/frontend/module_source.h"

#include <cstdio>

#include "base/cache.h"
#include "base/fail.h"
#include "base/installation.h"
#include "base/settings.h"
#include "cpu/frontend/clang_job.h"
#include "cpu/frontend/device_image.h"
#include "cpu/frontend/precompiled_header.h"
#include "device/compile_key.h"

namespace anywarp::cpu {
namespace {

constexpr std::string_view kSeparator{"\0", 1};
constexpr const char* kHeaderFolder = "/anywarp-headers";

struct Translation {
  std::string bitcode;
  std::string notes;  ///< The symbol of each name, and then the warnings.
  Dependencies dependencies;
};

Translation translate(std::string source, const CompileOptions& options) {
  // Taking a kernel's address instantiates it and tells its symbol.
  for (std::size_t i = 0; i < options.names.size(); ++i) {
    source += fmt::format("\n#line {} \"names\"\nextern \"C\" {{ __device__ auto __aw_name{} = &{}; }}\n", i + 1, i,
                          options.names[i]);
  }
  std::vector<std::string> flags = cuda_flags("anywarp/freestanding.cuh");
  llvm::append_range(flags, device_side_flags(options.fuse_multiply_add));
  flags.insert(flags.end(),
               {"-std=" + options.standard, "-nostdinc", "-Wno-c++11-narrowing", "-fno-color-diagnostics", "-isystem",
                installation::data_folder() / "modules", "-isystem", installation::data_folder() / "include"});
  for (const std::string& define : options.defines) flags.push_back("-D" + define);
  if (options.device_launches) flags.insert(flags.end(), {"-fgpu-rdc", "-DANYWARP_DEVICE_LAUNCHES"});
  const PrecompiledHeader header = precompile_header(flags, {}, {});
  for (const std::string& folder : options.include_folders) flags.push_back("-I" + folder);
  flags.insert(flags.end(), {"-I", kHeaderFolder});
  if (options.hide_warnings) flags.emplace_back("-w");
  flags.insert(flags.end(), {"--", options.file_name});
  ClangJob job(flags);
  job.provide(options.file_name, source);
  for (const auto& [name, text] : options.headers) job.provide(fmt::format("{}/{}", kHeaderFolder, name), text);
  if (!header.bytes.empty()) {
    job.provide(kPrefixPath, header.source);
    job.start_from(header.bytes);
  }
  llvm::Module* module = job.translate();
  if (!module) throw Error(ErrorKind::compile, merge_messages({&job}));

  std::string notes;
  for (std::size_t i = 0; i < options.names.size(); ++i) {
    llvm::GlobalVariable* pointer = module->getNamedGlobal(fmt::format("__aw_name{}", i));
    const auto* kernel = llvm::dyn_cast<llvm::Function>(pointer->getInitializer());
    if (!kernel || kernel->getCallingConv() != llvm::CallingConv::PTX_Kernel) {
      fail(ErrorKind::compile, "{}: error: `{}` is no kernel\n", options.file_name, options.names[i]);
    }
    notes += kernel->getName().str() + std::string(kSeparator);
    pointer->replaceAllUsesWith(llvm::Constant::getNullValue(pointer->getType()));
    pointer->eraseFromParent();
  }
  return {make_device_image(*module, false).bitcode, notes + merge_messages({&job}), job.dependencies()};
}

}  // namespace

CompiledSource compile_module_source(std::string_view source, const CompileOptions& options) {
  const std::string key = compile_key(source, options);
  Translation made;
  if (const auto entry = Cache::shared().find(key)) {
    made = {std::string(entry->payload), std::string(entry->notes), {}};
  } else {
    log_step("compiling " + options.file_name);
    made = translate(std::string(source), options);
    Cache::shared().store(key, made.bitcode, made.notes, made.dependencies);
  }
  CompiledSource result{std::move(made.bitcode), {}, options.quoted};
  result.sources.emplace(options.file_name, source);
  for (const auto& [name, text] : options.headers) result.sources[fmt::format("{}/{}", kHeaderFolder, name)] = text;
  for (const std::string& name : options.names) {
    const std::size_t end = made.notes.find(kSeparator);
    result.instantiated[name] = made.notes.substr(0, end);
    made.notes.erase(0, end + 1);
  }
  std::fputs(made.notes.c_str(), stderr);
  return result;
}

}  // namespace anywarp::cpu
