#include "program/options.h"

#include <algorithm>
#include <array>
#include <optional>
#include <regex>
#include <string_view>

#include "base/fail.h"
#include "base/hash.h"
#include "base/platform/file_system.h"
#include "base/text.h"
#include "hip/translate.h"

namespace anywarp {
namespace {

constexpr std::size_t kLongestWord = 1 << 16;

enum class Takes : std::uint8_t { nothing, value, list };

struct Flag;

/// One use of a flag, with one of its values.
struct Use {
  BuildOptions& options;
  CompileFlags& compile;
  std::optional<Language>& language;
  const Flag& flag;
  std::string value;
};

struct Flag {
  std::string_view name, long_name;
  Takes takes;
  void (*apply)(Use&);
};

std::string one_of(const Use& use, const std::vector<std::string>& choices) {
  if (std::ranges::find(choices, use.value) == choices.end()) {
    fail(ErrorKind::invalid_argument, "{} takes {}, not `{}`", use.flag.name, join(choices, ", "), use.value);
  }
  return use.value;
}

bool truth(const Use& use) { return one_of(use, {"true", "false"}) == "true"; }

void for_gpu(Use& use) {
  use.compile.gpu_flags.push_back(std::string(use.flag.long_name) + (use.value.empty() ? "" : "=" + use.value));
}

void truth_for_gpu(Use& use) {
  truth(use);
  for_gpu(use);
}

/// For flags that ask for what is always so.
void always_on(Use& /*use*/) {}

void add_architectures(Use& use) {
  static const std::regex real(R"((sm|compute|lto)_\d{2,3}[af]?)");
  const std::vector<std::string> words = split(use.value, ",=[]\"\\");
  for (const std::string& word : words) {
    if (word.size() < 16 && std::regex_match(word, real)) {
      use.compile.architectures.push_back(word);
    } else if (word != "arch" && word != "code" && word != "native" && word != "all" && word != "all-major") {
      fail(ErrorKind::invalid_argument, "{}: `{}` is no architecture; write sm_80, compute_80 or native", use.flag.name,
           word);
    }
  }
}

void add_words(std::vector<std::string>& flags, const Use& use) {
  for (std::string& word : split(use.value, " \t\"")) flags.push_back(std::move(word));
}

void set_language(Use& use) {
  const std::string name = one_of(use, {"cu", "hip", "c++", "c"});
  use.language = name == "cu" || name == "hip" ? Language::cuda : name == "c" ? Language::c : Language::cxx;
}

using enum Takes;

// clang-format off
constexpr auto kFlags = std::to_array<Flag>({
  {"-I", "--include-path", list, [](Use& u) { u.compile.include_folders.push_back(u.value); }},
  {"-isystem", "--system-include", list, [](Use& u) { u.compile.system_include_folders.push_back(u.value); }},
  {"-include", "--pre-include", list, [](Use& u) { u.compile.pre_includes.push_back(u.value); }},
  {"-D", "--define-macro", list, [](Use& u) { u.compile.macros.push_back("-D" + u.value); }},
  {"-U", "--undefine-macro", list, [](Use& u) { u.compile.macros.push_back("-U" + u.value); }},
  {"-O", "--optimize", value, [](Use& u) { u.compile.host_optimization = one_of(u, {"0", "1", "2", "3"}); }},
  {"-std", "--std", value, [](Use& u) { u.compile.standard = one_of(u, {"c++11", "c++14", "c++17", "c++20"}); }},
  {"-x", "--x", value, set_language},
  {"-c", "--compile", nothing, [](Use& u) { u.options.compile_only = true; }},
  {"-dc", "--device-c", nothing, [](Use& u) { u.options.compile_only = u.compile.relocatable = true; }},
  {"-dw", "--device-w", nothing, [](Use& u) { u.options.compile_only = true; }},
  {"-MD", "--generate-dependencies-with-compile", nothing, [](Use& u) { u.options.rule.wanted = true; }},
  {"-MMD", "--generate-nonsystem-dependencies-with-compile", nothing, [](Use& u) { u.options.rule.wanted = true; }},
  {"-MP", "--generate-dependency-targets", nothing, [](Use& u) { u.options.rule.with_empty_rules = true; }},
  {"-MF", "--dependency-output", value, [](Use& u) { u.options.rule.file = u.value; }},
  {"-MT", "--dependency-target-name", value, [](Use& u) { u.options.rule.target = u.value; }},
  {"-link", "--link", nothing, always_on},
  {"-shared", "--shared", nothing, [](Use& u) { u.options.link.shared = true; }},
  {"-o", "--output-file", value, [](Use& u) { u.options.output = u.value; }},
  {"-l", "--library", list, [](Use& u) { u.options.link.libraries.push_back(u.value); }},
  {"-L", "--library-path", list, [](Use& u) { u.options.link.library_folders.push_back(u.value); }},
  {"-Xcompiler", "--compiler-options", list, [](Use& u) { add_words(u.compile.host_flags, u); }},
  {"-Xlinker", "--linker-options", list, [](Use& u) { add_words(u.options.link.linker_flags, u); }},
  {"-g", "--debug", nothing, [](Use& u) { u.compile.debug = true; }},
  {"-rdc", "--relocatable-device-code", value, [](Use& u) { u.compile.relocatable = truth(u); }},
  {"-fmad", "--fmad", value, [](Use& u) { u.compile.fuse_multiply_add = truth(u); }},
  {"-default-stream", "--default-stream", value,
   [](Use& u) { u.compile.per_thread_stream = one_of(u, {"legacy", "null", "per-thread"}) == "per-thread"; }},
  {"-w", "--disable-warnings", nothing, [](Use& u) { u.compile.hide_warnings = true; }},
  {"-Werror", "--Werror", list, [](Use& u) { u.compile.warnings_are_errors |= u.value == "all-warnings"; for_gpu(u); }},
  {"-Wno-deprecated-declarations", "--Wno-deprecated-declarations", nothing,
   [](Use& u) { u.compile.host_flags.emplace_back(u.flag.name); for_gpu(u); }},
  {"-arch", "--gpu-architecture", value, add_architectures},
  {"-offload-arch", "--offload-arch", list, always_on},  // hipcc's. The device present decides.
  {"-code", "--gpu-code", value, add_architectures},
  {"-gencode", "--generate-code", value, add_architectures},
  {"-extended-lambda", "--extended-lambda", nothing, always_on},
  {"-expt-extended-lambda", "--expt-extended-lambda", nothing, always_on},
  {"-Wno-deprecated-gpu-targets", "--Wno-deprecated-gpu-targets", nothing, always_on},
  {"-m64", "--m64", nothing, always_on},
  {"-m", "--machine", value, [](Use& u) { one_of(u, {"64"}); }},
  {"-G", "--device-debug", nothing, for_gpu},
  {"-lineinfo", "--generate-line-info", nothing, for_gpu},
  {"-use_fast_math", "--use_fast_math", nothing, for_gpu},
  {"-ftz", "--ftz", value, truth_for_gpu},
  {"-prec-div", "--prec-div", value, truth_for_gpu},
  {"-prec-sqrt", "--prec-sqrt", value, truth_for_gpu},
  {"-expt-relaxed-constexpr", "--expt-relaxed-constexpr", nothing, for_gpu},
  {"-maxrregcount", "--maxrregcount", value, for_gpu},
  {"-restrict", "--restrict", nothing, for_gpu},
  {"-res-usage", "--resource-usage", nothing, for_gpu},
  {"-Xptxas", "--ptxas-options", list, for_gpu},
  {"-Xcudafe", "--cudafe-options", list, for_gpu},
  {"-diag-suppress", "--diag-suppress", list, for_gpu},
  {"-cudart", "--cudart", value, for_gpu},
  {"-t", "--threads", value, for_gpu},
  {"-ccbin", "--compiler-bindir", value, for_gpu},
  {"-allow-unsupported-compiler", "--allow-unsupported-compiler", nothing, for_gpu},
});

constexpr auto kUnsupported = std::to_array<std::string_view>({
  "ptx", "cubin", "fatbin", "cuda", "E", "preprocess", "M", "MM", "MD", "MMD", "MF", "MT", "MP", "dlink", "device-link",
  "lib", "run", "dlto", "keep", "save-temps", "dryrun", "optf", "options-file", "odir", "output-directory", "pg",
});
// clang-format on

/// The flag that `word` is, and its value if that is attached: "-Idir", "-std=c++17", "--optimize=2".
std::pair<const Flag*, std::optional<std::string>> match(const std::string& word) {
  const std::string name = word.substr(0, word.find('='));
  for (const Flag& flag : kFlags) {
    if (name != flag.name && name != flag.long_name) continue;
    return {&flag, name == word ? std::nullopt : std::optional(word.substr(name.size() + 1))};
  }
  const std::string bare = name.substr(name.starts_with("--") ? 2 : 1);
  if (std::ranges::find(kUnsupported, bare) != kUnsupported.end()) {
    fail(ErrorKind::unsupported, "nvcc's flag `{}` is not supported", name);
  }
  for (const Flag& flag : kFlags) {
    const bool attaches = flag.name.size() == 2 && std::string_view("IDUOlL").find(flag.name[1]) != std::string::npos;
    if (attaches && word.starts_with(flag.name) && !word.starts_with("-linei")) return {&flag, word.substr(2)};
  }
  std::vector<std::string> names{"--device"};
  for (const Flag& flag : kFlags) names.insert(names.end(), {std::string(flag.name), std::string(flag.long_name)});
  const bool for_host =
      word.starts_with("-W") || word.starts_with("-f") || word.starts_with("-m") || word == "-pthread";
  const std::string hint = for_host ? fmt::format("; for the host compiler, write `-Xcompiler {}`", word) : "";
  const std::string near = name.size() > 2 ? suggestion(name, names) : "";
  fail(ErrorKind::invalid_argument, "unknown flag `{}`{}", word,
       !hint.empty() && (near.empty() || name.size() < 7) ? hint
       : !near.empty()                                    ? near
                                                          : "; `--help` lists the flags");
}

/// Splits at commas, but for those after a backslash or between double quotes.
std::vector<std::string> list_items(const std::string& text) {
  std::vector<std::string> items(1);
  bool quoted = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '"') quoted = !quoted;
    if (text[i] == ',' && !quoted) {
      items.emplace_back();
    } else {
      items.back() += text[text.compare(i, 2, "\\,") == 0 ? ++i : i];
    }
  }
  std::erase(items, "");
  return items;
}

Input classify(const Path& path, std::optional<Language> forced) {
  if (!is_file(path)) {
    std::error_code ignored;
    fail(ErrorKind::invalid_argument, "{}: {}", path.string(),
         std::filesystem::exists(path, ignored) ? "not a regular file"
                                                : "no such file; a program's own arguments follow `--`");
  }
  const std::string ending = path.extension();
  if (ending == ".o" || ending == ".a" || ending == ".so" ||
      path.filename().string().find(".so.") != std::string::npos) {
    return {path, Language::object};
  }
  if (forced) return {path, *forced};
  if (ending == ".cu" || ending == ".CU" || ending == ".hip") return {path, Language::cuda};
  if (ending == ".c") return {path, Language::c};
  if (ending == ".cpp" || ending == ".cc" || ending == ".cxx")
    return {path, hip::is_hip_source(platform::MappedFile(path).bytes()) ? Language::cuda : Language::cxx};
  fail(ErrorKind::invalid_argument,
       "{}: an input must end in .cu, .hip, .cpp, .cc, .cxx, .c, .o, .a or .so, or have `-x cu`", path.string());
}

}  // namespace

std::string CompileFlags::fingerprint() const {
  const std::string text = digest_all({replace_all(join(include_folders, "\n"), source_root.string(), "\1"),
                                       digest_all(system_include_folders), digest_all(pre_includes), digest_all(macros),
                                       digest_all(host_flags), digest_all(architectures), digest_all(gpu_flags),
                                       standard, host_optimization});
  return fmt::format("{}{:d}{:d}{:d}{:d}{:d}{:d}{:d}{:d}", text, checked, debug, relocatable, fuse_multiply_add,
                     per_thread_stream, hide_warnings, warnings_are_errors, color);
}

BuildOptions parse_flags(const std::vector<std::string>& words) {
  if (std::ranges::any_of(words, [](const std::string& word) { return word.size() > kLongestWord; })) {
    fail(ErrorKind::invalid_argument, "a flag or file name is longer than {} bytes", kLongestWord);
  }
  BuildOptions options;
  std::optional<Language> language;
  std::vector<Path> paths;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    if (!word.starts_with('-')) {
      paths.emplace_back(word);
      continue;
    }
    auto [flag, given] = match(word);
    if (flag->takes == nothing && given) fail(ErrorKind::invalid_argument, "{} takes no value", flag->name);
    if (flag->takes != nothing && !given && i + 1 < words.size()) given = words[++i];
    const std::string text = given.value_or("");
    if (flag->takes != nothing && text.empty()) fail(ErrorKind::invalid_argument, "{} needs a value", word);
    for (const std::string& item : flag->takes == list ? list_items(text) : std::vector{text}) {
      Use use{options, options.compile, language, *flag, item};
      flag->apply(use);
    }
  }
  for (const Path& path : paths) options.inputs.push_back(classify(path, language));
  return options;
}

BuildOptions parse_build_options(const std::vector<std::string>& words) {
  BuildOptions options = parse_flags(words);
  if (options.inputs.empty()) fail(ErrorKind::invalid_argument, "no input file was given");
  return options;
}

std::string describe_build_flags() {
  std::string text;
  for (const Flag& flag : kFlags) {
    text += fmt::format("  {}, {}{}\n", flag.name, flag.long_name,
                        flag.takes == list    ? " VALUE,..."
                        : flag.takes == value ? " VALUE"
                                              : "");
  }
  return text;
}

}  // namespace anywarp
