#include "cuda/resources.h"

#include <regex>

#include "base/fail.h"
#include "base/installation.h"
#include "base/platform/file_system.h"
#include "base/settings.h"
#include "base/text.h"
#include "cuda/nvcc.h"
#include "cuda/toolkits.h"
#include "program/build.h"

namespace anywarp::cuda {
namespace {

std::optional<Path> any_nvcc() {
  if (const auto chosen = setting("ANYWARP_NVCC"))
    return platform::is_executable(*chosen) ? std::optional<Path>(*chosen) : std::nullopt;
  for (const Path& toolkit : toolkit_folders()) {
    if (platform::is_executable(toolkit / "bin/nvcc")) return toolkit / "bin/nvcc";
  }
  return std::nullopt;
}

void read_messages(const std::string& messages, ResourceReport& report) {
  static const std::regex frame(R"((\d{1,9}) bytes stack frame, (\d{1,9}) bytes spill stores)");
  static const std::regex registers(R"(Used (\d{1,9}) registers)");
  constexpr std::string_view kStart = "Function properties for ";
  CompiledResources* kernel = nullptr;
  for (const std::string& line : split(messages, "\n")) {
    std::smatch found;
    if (const std::size_t at = line.find(kStart); at != std::string::npos) {
      kernel = &report.kernels[std::string(trim(line.substr(at + kStart.size())))];
    } else if (kernel && std::regex_search(line, found, frame)) {
      kernel->local_bytes = std::stoul(found[1]);
      kernel->spill_bytes = std::stoul(found[2]);
    } else if (kernel && std::regex_search(line, found, registers)) {
      kernel->registers = std::stoul(found[1]);
    }
  }
}

}  // namespace

ResourceReport find_resources(const std::vector<Input>& sources, CompileFlags flags, int architecture) {
  const auto nvcc = any_nvcc();
  if (!nvcc) return {{}, "ptxas is not installed, so spills are not known, nor registers without a GPU."};
  flags.gpu_flags.emplace_back("-Xptxas=-v");
  flags.relocatable |= sources.size() > 1;
  flags.color = false;
  const auto toolchain = make_toolchain({*nvcc, 0, fmt::format("sm_{}", architecture)});
  ResourceReport report;
  for (const Input& source : sources) {
    try {
      if (source.language == Language::cuda) read_messages(compiler_messages(*toolchain, source, flags), report);
    } catch (const Error&) {
      report.problem = "nvcc did not compile all of the source, so some kernels' spills and registers are not known.";
    }
  }
  return report;
}

ResourceReport find_resources(const std::string& source, const CompileOptions& options, int architecture) {
  const TemporaryFolder folder;
  CompileFlags flags{.include_folders = {folder.path() / "given", folder.path() / "ours"},
                     .gpu_flags = options.gpu_flags,
                     .standard = options.standard,
                     .fuse_multiply_add = options.fuse_multiply_add,
                     .source_root = folder.path()};
  flags.include_folders.insert(flags.include_folders.end(), options.include_folders.begin(),
                               options.include_folders.end());
  for (const std::string& define : options.defines) flags.macros.push_back("-D" + define);
  // Of the modules' headers, nvcc must see only those that do not stand in for the C library's.
  std::filesystem::create_directories(folder.path() / "ours");
  std::filesystem::create_directory_symlink(installation::data_folder() / "modules/anywarp",
                                            folder.path() / "ours/anywarp");
  for (const auto& [name, text] : options.headers) {
    const Path relative = Path(name).lexically_normal();
    if (relative.is_absolute() || relative.empty() || *relative.begin() == "..") continue;
    std::filesystem::create_directories((folder.path() / "given" / relative).parent_path());
    write_file(folder.path() / "given" / relative, {text});
  }
  std::string whole = "#include <cassert>\n#include <cfloat>\n#include <cstdint>\n#include <cstdio>\n" +
                      source.substr(source.starts_with("\xef\xbb\xbf") ? 3 : 0) + "\n\n";
  for (std::size_t i = 0; i < options.names.size(); ++i)
    whole += fmt::format("auto anywarp_name{} = &{};\n", i, options.names[i]);
  write_file(folder.path() / "module.cu", {whole});
  return find_resources({{folder.path() / "module.cu", Language::cuda}}, flags, architecture);
}

}  // namespace anywarp::cuda
