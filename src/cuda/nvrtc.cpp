#include "cuda/nvrtc.h"

#include <algorithm>
#include <cstdio>
#include <nlohmann/json.hpp>
#include <regex>
#include <system_error>

#include "base/cache.h"
#include "base/fail.h"
#include "base/hash.h"
#include "base/installation.h"
#include "base/platform/nvidia.h"
#include "base/platform/shared_library.h"
#include "base/settings.h"
#include "base/text.h"
#include "cuda/driver.h"
#include "cuda/toolkits.h"
#include "device/compile_key.h"

namespace anywarp::cuda {
namespace {

using ProgramHandle = struct OpaqueProgram*;

struct Output {
  int (*size)(ProgramHandle, std::size_t*) = nullptr;
  int (*bytes)(ProgramHandle, char*) = nullptr;

  std::string operator()(ProgramHandle program) const {
    std::size_t count = 0;
    size(program, &count);
    std::string text(count, '\0');
    if (count > 0) bytes(program, text.data());
    return text;
  }
};

struct Nvrtc {
  Path path;
  int major = 0, minor = 0;
  std::vector<int> architectures;
  int (*create)(ProgramHandle*, const char*, const char*, int, const char* const*, const char* const*) = nullptr;
  int (*destroy)(ProgramHandle*) = nullptr;
  int (*add_name)(ProgramHandle, const char*) = nullptr;
  int (*lowered_name)(ProgramHandle, const char*, const char**) = nullptr;
  int (*compile)(ProgramHandle, int, const char* const*) = nullptr;
  Output log, ptx, cubin;
};

platform::SharedLibrary open_library() {
  std::vector<std::string> candidates;
  // A driver runs code from its own major release and from earlier ones.
  for (int major = driver().version / 1000; major >= 12; --major) {
    for (std::string& name : platform::toolkit_library_candidates(toolkit_folders(), "nvrtc", major))
      candidates.push_back(std::move(name));
  }
  try {
    return platform::SharedLibrary(candidates);
  } catch (const Error& error) {
    fail(ErrorKind::unavailable, "no NVRTC for a CUDA {} driver was found ({}); {}", format_version(driver().version),
         error.what(), toolkit_remedy(driver().version));
  }
}

Nvrtc load() {
  const platform::SharedLibrary library = open_library();
  Nvrtc api;
  api.path = library.path();
  library.bind(api.create, "nvrtcCreateProgram");
  library.bind(api.destroy, "nvrtcDestroyProgram");
  library.bind(api.add_name, "nvrtcAddNameExpression");
  library.bind(api.lowered_name, "nvrtcGetLoweredName");
  library.bind(api.compile, "nvrtcCompileProgram");
  library.bind(api.log.size, "nvrtcGetProgramLogSize");
  library.bind(api.log.bytes, "nvrtcGetProgramLog");
  library.bind(api.ptx.size, "nvrtcGetPTXSize");
  library.bind(api.ptx.bytes, "nvrtcGetPTX");
  library.bind(api.cubin.size, "nvrtcGetCUBINSize");
  library.bind(api.cubin.bytes, "nvrtcGetCUBIN");
  int (*version)(int*, int*) = nullptr;
  int (*count_architectures)(int*) = nullptr;
  int (*list_architectures)(int*) = nullptr;
  library.bind(version, "nvrtcVersion");
  library.bind(count_architectures, "nvrtcGetNumSupportedArchs");
  library.bind(list_architectures, "nvrtcGetSupportedArchs");
  version(&api.major, &api.minor);
  int count = 0;
  count_architectures(&count);
  api.architectures.resize(static_cast<std::size_t>(count));
  list_architectures(api.architectures.data());
  // NVRTC asks the loader for this by name, which fails in a wheel's folder unless it is loaded already.
  const Path builtins = api.path.parent_path() / fmt::format("libnvrtc-builtins.so.{}.{}", api.major, api.minor);
  if (is_file(builtins)) (void)platform::SharedLibrary({builtins});
  return api;
}

const Nvrtc& nvrtc() {
  static const Nvrtc& api = *new Nvrtc(load());
  return api;
}

/// Reads each kernel's parameters from declarations such as `.param .align 8 .b8 name[24]`.
std::map<std::string, std::vector<std::size_t>> read_signatures(const std::string& ptx) {
  static const std::regex type(R"(\.[bsuf](\d+) )");
  std::map<std::string, std::vector<std::size_t>> signatures;
  constexpr std::string_view marker = ".entry ";
  for (std::size_t at = ptx.find(marker); at != std::string::npos; at = ptx.find(marker, at + 1)) {
    const std::size_t name = at + marker.size();
    const std::size_t open = ptx.find('(', name);
    auto& sizes = signatures[std::string(trim(ptx.substr(name, open - name)))];
    sizes.clear();  // A kernel that others launch is declared before it is defined.
    for (const std::string& parameter : split(ptx.substr(open + 1, ptx.find(')', open) - open - 1), ",")) {
      std::smatch bits;
      if (!std::regex_search(parameter, bits, type)) continue;
      const std::size_t bracket = parameter.find('[');
      const std::size_t count = bracket == std::string::npos ? 1 : std::stoul(parameter.substr(bracket + 1));
      sizes.push_back(std::stoul(bits[1]) / 8 * count);
    }
  }
  return signatures;
}

/// Reads declarations such as `.const .align 4 .b8 name[16]`, but not those of NVIDIA's compiler and headers.
std::vector<std::string> read_variables(const std::string& ptx) {
  static const std::regex foreign(
      R"(^__|\$|^_ZZ?N(\d+_INTERNAL_\w+?)?(4cuda|3cub|6thrust|18cooperative_groups|6nvcuda|2nv))");
  std::vector<std::string> names;
  for (const std::string& line : split(ptx, "\n")) {
    if (!line.starts_with('.')) continue;
    const std::vector<std::string> words = split(line.substr(0, line.find_first_of("[=;")), " \t");
    if (std::ranges::count(words, ".global") + std::ranges::count(words, ".const") == 0) continue;
    if (!std::regex_search(words.back(), foreign)) names.push_back(words.back());
  }
  return names;
}

std::vector<std::string> flags_for(const CompileOptions& options, int architecture) {
  int best = 0;
  for (const int known : nvrtc().architectures) best = known <= architecture ? std::max(best, known) : best;
  if (best == 0) {
    fail(ErrorKind::unavailable, "{} is too new for a GPU of compute capability {}.{}", describe_nvrtc(),
         architecture / 10, architecture % 10);
  }
  std::vector<std::string> flags{fmt::format("-arch={}_{}", best == architecture ? "sm" : "compute", best),
                                 "-std=" + options.standard, "-I" + (installation::data_folder() / "modules").string(),
                                 "--pre-include=anywarp/c_library.cuh"};
  // Without the first, a generic lambda counts as host code. NVIDIA's headers define the C library's macros again.
  flags.insert(flags.end(), {"-default-device", "-diag-suppress=47"});
  if (!options.fuse_multiply_add) flags.emplace_back("--fmad=false");
  if (options.device_launches) flags.emplace_back("-rdc=true");
  if (options.hide_warnings) flags.emplace_back("-w");
  flags.insert(flags.end(), options.gpu_flags.begin(), options.gpu_flags.end());
  for (const std::string& define : options.defines) flags.push_back("-D" + define);
  for (const std::string& folder : options.include_folders) flags.push_back("-I" + folder);
  for (const Path& toolkit : toolkit_folders()) {
    if (!is_file(toolkit / "include/cuda_fp16.h")) continue;
    flags.insert(flags.end(), {"-I" + (toolkit / "include").string(), "-I" + (toolkit / "include/cccl").string()});
    break;
  }
  return flags;
}

CompiledModule run_compiler(const std::string& source, const CompileOptions& options,
                            const std::vector<std::string>& flags, std::string& warnings) {
  const Nvrtc& api = nvrtc();
  ProgramHandle program = nullptr;
  std::vector<const char*> headers;
  std::vector<const char*> header_names;
  for (const auto& [name, text] : options.headers) {
    header_names.push_back(name.c_str());
    headers.push_back(text.c_str());
  }
  if (api.create(&program, source.c_str(), options.file_name.c_str(), static_cast<int>(headers.size()), headers.data(),
                 header_names.data()) != 0) {
    fail(ErrorKind::system, "NVRTC could not take {}", options.file_name);
  }
  const std::unique_ptr<ProgramHandle, decltype(api.destroy)> owner(&program, api.destroy);
  for (const std::string& name : options.names) api.add_name(program, name.c_str());
  std::vector<const char*> words;
  words.reserve(flags.size());
  for (const std::string& flag : flags) words.push_back(flag.c_str());
  const int status = api.compile(program, static_cast<int>(words.size()), words.data());
  warnings = api.log(program);
  std::erase(warnings, '\0');
  if (status != 0) throw Error(ErrorKind::compile, warnings);

  const std::string ptx = api.ptx(program);
  CompiledModule module{api.cubin(program), read_signatures(ptx), {}, read_variables(ptx)};
  if (module.image.empty()) module.image = ptx;
  for (const std::string& name : options.names) {
    if (const char* symbol = nullptr; api.lowered_name(program, name.c_str(), &symbol) == 0) {
      module.instantiated[name] = symbol;
    }
  }
  return module;
}

}  // namespace

CompiledModule compile_with_nvrtc(std::string_view source, const CompileOptions& options, int architecture) {
  const std::vector<std::string> flags = flags_for(options, architecture);
  const std::string key = digest_all({compile_key(source, options), describe_nvrtc(), digest_all(flags)});
  // NVRTC does not tell which headers it read, so a result that may depend on the user's is not kept.
  static const std::regex quoted_include(R"(include[ \t]*")");
  const auto includes = [](std::string_view text) {
    return std::regex_search(text.begin(), text.end(), quoted_include);
  };
  const bool cacheable =
      options.include_folders.empty() && !includes(source) &&
      std::ranges::none_of(options.headers, [&](const auto& header) { return includes(header.second); });
  CompiledModule module;
  std::string warnings;
  if (const auto entry = cacheable ? Cache::shared().find(key) : std::nullopt) {
    const auto notes = nlohmann::json::from_msgpack(entry->notes);
    module.image = entry->payload;
    notes.at(0).get_to(module.parameter_sizes);
    notes.at(1).get_to(module.instantiated);
    notes.at(2).get_to(warnings);
    notes.at(3).get_to(module.variables);
  } else {
    log_step("compiling " + options.file_name);
    module = run_compiler(std::string(source), options, flags, warnings);
    std::string notes;
    nlohmann::json::to_msgpack(
        nlohmann::json::array({module.parameter_sizes, module.instantiated, warnings, module.variables}), notes);
    if (cacheable) Cache::shared().store(key, module.image, notes);
  }
  std::fputs(warnings.c_str(), stderr);
  return module;
}

std::string describe_nvrtc() {
  return fmt::format("NVRTC {}.{} at {}", nvrtc().major, nvrtc().minor, nvrtc().path.string());
}

}  // namespace anywarp::cuda
