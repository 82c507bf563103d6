#include "program/mpi.h"

#include <algorithm>
#include <array>

#include "base/cache.h"
#include "base/fail.h"
#include "base/hash.h"
#include "base/installation.h"
#include "base/platform/process.h"
#include "base/settings.h"
#include "base/text.h"

namespace anywarp::mpi {
namespace {

using Words = std::vector<std::string>;

std::optional<Path> locate(const Path& program) {
  if (program.has_parent_path()) return platform::is_executable(program) ? std::optional(program) : std::nullopt;
  const std::vector<Path> found = platform::find_programs(program.string());
  return found.empty() ? std::nullopt : std::optional(found.front());
}

/// Open MPI's wrapper and those of the MPICH family all print their command for `-show`.
Words shown_by(const Path& wrapper) {
  const Path real = std::filesystem::canonical(wrapper);
  const std::string key = digest_all({"mpi", wrapper, real, file_stamp(real)});
  if (const auto entry = Cache::shared().find(key)) return split(entry->payload, " \t\n");
  const auto [status, output] = platform::run_captured({wrapper, "-show"});
  if (status != 0) fail(ErrorKind::unavailable, "`{} -show` failed: {}", wrapper.string(), trim(output));
  const std::string command = replace_all(output, "\"", "");
  Cache::shared().store(key, command);
  return split(command, " \t\n");
}

}  // namespace

std::optional<Path> find_wrapper(const CompileFlags& flags) {
  constexpr std::string_view kHostCompiler = "--compiler-bindir=";
  for (const std::string& flag : flags.gpu_flags) {
    if (!flag.starts_with(kHostCompiler)) continue;
    const Path named = flag.substr(kHostCompiler.size());
    if (named.filename().string().starts_with("mpi")) return locate(named);
  }
  const auto chosen = setting("ANYWARP_MPICXX");
  auto found = locate(chosen.value_or("mpicxx"));
  if (chosen && !found) fail(ErrorKind::invalid_argument, "ANYWARP_MPICXX={} is no program", *chosen);
  return found;
}

void add_flags(const Path& wrapper, CompileFlags& flags) {
  flags.system_include_folders.push_back(bridge_source().path.parent_path() / "include");
  for (const std::string& word : shown_by(wrapper)) {
    if (word.starts_with("-I") && word != "-I/usr/include") flags.system_include_folders.push_back(word.substr(2));
  }
  // The C++ bindings, which MPI 3 removed, would only slow the build.
  flags.macros.insert(flags.macros.end(), {"-DOMPI_SKIP_MPICXX", "-DMPICH_SKIP_MPICXX"});
}

void add_flags(const Path& wrapper, LinkFlags& flags) {
  const auto holds_mpi = [](const Path& folder) { return is_file(folder / "libmpi.so"); };
  if (std::ranges::count(flags.libraries, "mpi") > 0 && std::ranges::any_of(flags.library_folders, holds_mpi)) return;
  for (const std::string& word : shown_by(wrapper)) {
    if (word.starts_with("-l")) flags.libraries.push_back(word.substr(2));
    if (word == "-Wl,--allow-shlib-undefined") flags.linker_flags.push_back(word.substr(4));
    if (!word.starts_with("-L")) continue;
    flags.library_folders.push_back(word.substr(2));
    flags.linker_flags.push_back("-rpath=" + word.substr(2));
  }
}

bool is_used_by(const Path& object) {
  using namespace std::string_view_literals;
  const platform::MappedFile file(object);
  return std::ranges::any_of(std::array{"\0MPI_Init\0"sv, "\0MPI_Init_thread\0"sv, "\0MPI_Comm_rank\0"sv},
                             [&](std::string_view name) { return file.bytes().find(name) != std::string_view::npos; });
}

Input bridge_source() { return {installation::data_folder() / "support/mpi/bridge.cpp", Language::cxx}; }

Job plan_job(const CompileFlags& flags, int ranks) {
  const auto wrapper = find_wrapper(flags);
  if (!wrapper) fail(ErrorKind::unavailable, "--ranks needs an MPI, and no mpicxx was found; {}", kHowToInstall);
  // Debian has mpicxx.mpich beside mpicxx.openmpi.
  const Path launcher = wrapper->parent_path() / ("mpiexec" + wrapper->extension().string());
  if (!platform::is_executable(launcher))
    fail(ErrorKind::unavailable, "--ranks needs {}, the launcher of {}", launcher.string(), wrapper->string());
  Job job{{launcher, "-n", std::to_string(ranks)},
          {{"OMPI_MCA_rmaps_base_oversubscribe", "1"},
           {"OMPI_MCA_hwloc_base_binding_policy", "none"},
           {"PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe"},
           {"PRTE_MCA_hwloc_default_binding_policy", "none"},
           // Hosted notebooks have no other user.
           {"OMPI_ALLOW_RUN_AS_ROOT", "1"},
           {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"}}};
  std::erase_if(job.variables, [](const auto& entry) { return setting(entry.first.c_str()).has_value(); });
  return job;
}

}  // namespace anywarp::mpi
