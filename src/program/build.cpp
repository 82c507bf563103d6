#include "program/build.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <system_error>

#include "base/cache.h"
#include "base/fail.h"
#include "base/hash.h"
#include "base/installation.h"
#include "base/settings.h"
#include "base/text.h"
#include "program/mpi.h"

namespace anywarp {
namespace {

namespace fs = std::filesystem;

std::string without_root(const std::string& text, const CompileFlags& flags) {
  return flags.source_root.empty() ? text : replace_all(text, (flags.source_root / "").string(), "");
}

void show(const std::string& warnings) { std::fputs(warnings.c_str(), stderr); }

/// A header would be found elsewhere if a file of its name appeared in another folder that is searched.
void watch_for_shadows(Dependencies& dependencies, const Input& source, const CompileFlags& flags) {
  std::vector<Path> folders(flags.include_folders.begin(), flags.include_folders.end());
  folders.push_back(source.path.has_parent_path() ? source.path.parent_path() : ".");
  const auto files = dependencies.states();
  for (const Path& folder : folders) {
    const std::string prefix = (folder / "").string();
    for (const auto& [file, state] : files) {
      if (!file.starts_with(prefix)) continue;
      for (const Path& other : folders) {
        if (const Path twin = other / file.substr(prefix.size()); !is_file(twin)) dependencies.add_stamp(twin);
      }
    }
  }
}

/// Every file in the given folders that `-l` could mean.
void watch_libraries(Dependencies& dependencies, const LinkFlags& flags) {
  std::vector<std::string> folders = flags.library_folders;
  for (std::string& folder : split(setting("LIBRARY_PATH").value_or(""), ":")) folders.push_back(std::move(folder));
  for (const std::string& library : flags.libraries) {
    for (const Path folder : folders) {
      if (library.starts_with(':')) dependencies.add_stamp(folder / library.substr(1));
      for (const char* ending : {".so", ".a"}) dependencies.add_stamp(folder / ("lib" + library + ending));
    }
  }
}

std::string source_key(const Toolchain& toolchain, const Input& source, const CompileFlags& flags) {
  std::vector<std::string> parts{installation::identity(),
                                 toolchain.identity(),
                                 flags.fingerprint(),
                                 without_root(fs::absolute(source.path), flags),
                                 without_root(source.path, flags),
                                 std::to_string(static_cast<int>(source.language)),
                                 digest(platform::MappedFile(source.path).bytes())};
  for (const char* name :
       {"CPATH", "CPLUS_INCLUDE_PATH", "C_INCLUDE_PATH", "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"}) {
    parts.push_back(setting(name).value_or(""));
  }
  return digest_all(parts);
}

StepResult compile_through_cache(Toolchain& toolchain, const Input& source, const CompileFlags& flags,
                                 const Path& object) {
  Cache& cache = Cache::shared();
  const std::string key = source_key(toolchain, source, flags);
  if (const auto entry = cache.find(key, flags.source_root)) {
    write_file(object, {entry->payload});
    return {entry->dependencies, std::string(entry->notes)};
  }
  log_step("compiling " + without_root(source.path, flags));
  StepResult result = toolchain.compile(source, flags, object);
  result.warnings = without_root(result.warnings, flags);
  watch_for_shadows(result.dependencies, source, flags);
  cache.store(key, read_file(object), result.warnings, result.dependencies, flags.source_root);
  return result;
}

/// A source gets MPI's flags if it turns out to need them, so that no other is affected by an MPI's presence.
StepResult make_object(Toolchain& toolchain, const Input& source, CompileFlags flags, const Path& object) {
  const bool names_mpi = platform::MappedFile(source.path).bytes().find("mpi.h") != std::string_view::npos;
  std::optional<Path> wrapper = names_mpi ? mpi::find_wrapper(flags) : std::nullopt;
  if (!wrapper) {
    try {
      return compile_through_cache(toolchain, source, flags, object);
    } catch (const Error& error) {
      const std::string_view text = error.what();
      if (text.find("'mpi.h' file not") == std::string_view::npos &&
          text.find(" mpi.h: No such") == std::string_view::npos)
        throw;
      wrapper = mpi::find_wrapper(flags);
      if (!wrapper) fail(ErrorKind::compile, "{}help: no MPI was found; {}\n", text, mpi::kHowToInstall);
    }
  }
  mpi::add_flags(*wrapper, flags);
  return compile_through_cache(toolchain, source, flags, object);
}

/// Adds to `total` as it goes, so that the warnings of earlier files outlive a failure.
void make_program(Toolchain& toolchain, BuildOptions options, const Path& output, StepResult& total) {
  const TemporaryFolder folder;
  std::vector<Path> objects;
  const auto add = [&](const Input& input, const CompileFlags& flags) {
    if (input.language == Language::object) {
      objects.push_back(input.path);
      return;
    }
    objects.push_back(folder.path() / fmt::format("{}-{}.o", objects.size(), input.path.stem().string()));
    const StepResult step = make_object(toolchain, input, flags, objects.back());
    total.dependencies.merge(step.dependencies);
    total.warnings += step.warnings;
  };
  for (const Input& input : options.inputs) add(input, options.compile);
  CompileFlags plain;
  plain.gpu_flags = options.compile.gpu_flags;  // They may choose the host compiler.
  if (const auto support = toolchain.support_source()) add(*support, plain);
  if (std::ranges::any_of(objects, mpi::is_used_by)) {
    for (const auto* folders : {&options.compile.include_folders, &options.compile.system_include_folders})
      std::ranges::copy_if(*folders, std::back_inserter(plain.include_folders),
                           [](const Path& folder) { return is_file(folder / "mpi.h"); });
    plain.host_optimization = "1";
    add(mpi::bridge_source(), plain);
    if (const auto wrapper = mpi::find_wrapper(options.compile)) mpi::add_flags(*wrapper, options.link);
  }
  watch_libraries(total.dependencies, options.link);
  log_step("linking");
  try {
    total.warnings += toolchain.link(objects, options, output);
  } catch (const Error& error) {
    throw Error(error.kind(), replace_all(error.what(), (folder.path() / "").string(), ""));
  }
}

/// It leaves out the system's headers and ours.
void write_rule(const BuildOptions& options, const Path& source, Path object, const Dependencies& dependencies) {
  const auto escaped = [](const std::string& name) {
    return replace_all(replace_all(replace_all(name, "$", "$$"), "#", "\\#"), " ", "\\ ");
  };
  std::string text =
      fmt::format("{}: {}", options.rule.target.empty() ? escaped(object) : options.rule.target, escaped(source));
  std::string empty_rules;
  for (const std::string& file : dependencies.edited_files()) {
    if (fs::absolute(source).lexically_normal() == fs::absolute(file).lexically_normal()) continue;
    text += " " + escaped(file);
    if (options.rule.with_empty_rules) empty_rules += escaped(file) + ":\n";
  }
  const Path file = options.rule.file.empty() ? object.replace_extension(".d") : Path(options.rule.file);
  check_output_path(file, options, "-MF");
  write_file(file, {text, "\n", empty_rules});
}

}  // namespace

void check_output_path(const Path& output, const BuildOptions& options, std::string_view what) {
  constexpr std::array source_endings{".cu", ".cuh", ".hip", ".c", ".cc", ".cpp", ".cxx", ".h", ".hpp"};
  std::error_code ignored;
  const auto is_output = [&](const Input& input) { return fs::equivalent(input.path, output, ignored); };
  if (std::ranges::any_of(options.inputs, is_output) ||
      (is_file(output) && std::ranges::find(source_endings, output.extension()) != source_endings.end())) {
    fail(ErrorKind::invalid_argument, "{} {} would overwrite a source or input file", what, output.string());
  }
  if (fs::is_directory(output, ignored)) fail(ErrorKind::invalid_argument, "{} {} is a folder", what, output.string());
}

std::string compiler_messages(Toolchain& toolchain, const Input& source, const CompileFlags& flags) {
  const TemporaryFolder folder;
  return make_object(toolchain, source, flags, folder.path() / "unused.o").warnings;
}

void build_outputs(Toolchain& toolchain, const BuildOptions& options) {
  if (!options.compile_only) {
    const Path output = options.output.empty() ? "a.out" : options.output;
    check_output_path(output, options);
    if (options.rule.wanted) fail(ErrorKind::unsupported, "-MD and -MMD need -c");
    StepResult result;
    try {
      make_program(toolchain, options, output, result);
    } catch (const Error& error) {
      throw Error(error.kind(), result.warnings + error.what());
    }
    show(result.warnings);
    return;
  }
  if (!options.output.empty() && options.inputs.size() > 1) {
    fail(ErrorKind::invalid_argument, "-c with -o takes one input, and got {}", options.inputs.size());
  }
  for (const Input& input : options.inputs) {
    if (input.language == Language::object) {
      fail(ErrorKind::invalid_argument, "-c takes source files, and {} is none", input.path.string());
    }
    const Path output = options.output.empty() ? input.path.filename().replace_extension(".o") : options.output;
    check_output_path(output, options);
    const StepResult made = make_object(toolchain, input, options.compile, output);
    show(made.warnings);
    if (options.rule.wanted) write_rule(options, input.path, output, made.dependencies);
  }
}

BuiltProgram build_program(Toolchain& toolchain, BuildOptions options, const Path& scratch) {
  const Path& root = options.compile.source_root;
  std::vector<std::string> parts{digest_all(options.link.libraries), digest_all(options.link.library_folders),
                                 digest_all(options.link.linker_flags), setting("LIBRARY_PATH").value_or("")};
  if (const auto wrapper = mpi::find_wrapper(options.compile))
    parts.push_back(fs::canonical(*wrapper).string() + wrapper->string());
  for (const Input& input : options.inputs) parts.push_back(source_key(toolchain, input, options.compile));
  const std::string key = digest_all(parts);
  Cache& cache = Cache::shared();
  const Path program = scratch / "program";
  const auto with_copy_at = [&](const std::optional<Path>& cached) -> BuiltProgram {
    if (!cached || !platform::is_executable(*cached)) return {program, {}};
    return {platform::is_executable(program) ? program : *cached, *cached};
  };
  if (const auto entry = cache.find(key, root)) {
    show(std::string(entry->notes));
    write_file(program, {entry->payload});
    fs::permissions(program, fs::perms::owner_exec, fs::perm_options::add);
    return with_copy_at(entry->path);
  }
  StepResult result;
  try {
    try {
      make_program(toolchain, options, program, result);
    } catch (const NeedsRelocatableCode&) {
      if (options.inputs.size() == 1 && options.link.libraries.empty()) throw;
      options.compile.relocatable = true;
      result = {};
      make_program(toolchain, options, program, result);
    }
  } catch (const Error& error) {
    throw Error(error.kind(), result.warnings + without_root(error.what(), options.compile));
  }
  show(result.warnings);
  return with_copy_at(cache.store(key, read_file(program), result.warnings, result.dependencies, root));
}

}  // namespace anywarp
