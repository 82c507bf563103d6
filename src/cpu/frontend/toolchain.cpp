#include "cpu/frontend/toolchain.h"

#include <lld/Common/Driver.h>

#include <future>
#include <mutex>

#include "base/fail.h"
#include "base/hash.h"
#include "base/installation.h"
#include "base/platform/host_compiler.h"
#include "base/platform/shared_library.h"
#include "base/text.h"
#include "cpu/check/compile/host_code.h"
#include "cpu/frontend/clang_job.h"
#include "cpu/frontend/device_image.h"
#include "cpu/frontend/embed_image.h"
#include "cpu/frontend/precompiled_header.h"
#include "cpu/frontend/source_files.h"
#include "cpu/frontend/source_text.h"

LLD_HAS_DRIVER(elf)

namespace anywarp::cpu {
namespace {

using Words = std::vector<std::string>;

void append(Words& words, const Words& more) { words.insert(words.end(), more.begin(), more.end()); }

bool is_for_linker(const std::string& flag) {
  return flag.starts_with("-Wl,") || flag.starts_with("-l") || flag.starts_with("-L");
}

/// Makefiles name the toolkit's include folder, which must come after ours.
Words without_toolkits(Words folders) {
  std::erase_if(folders, holds_toolkit);
  return folders;
}

/// From its wheel, or else from conda-forge's package.
Path cccl_folder() {
  const Path wheels = installation::packages_folder() / "nvidia/cu13/include/cccl";
  const Path condas = installation::environment_folder() / "targets/x86_64-linux/include/cccl";
  return !is_file(wheels / "cub/cub.cuh") && is_file(condas / "cub/cub.cuh") ? condas : wheels;
}

/// What both sides share, and a precompiled header depends on.
Words language_flags(Language language, const CompileFlags& flags) {
  Words words{"-isystem", installation::data_folder() / "include", "-isystem", installation::data_folder() / "hip"};
  if (language == Language::c) {
    append(words,
           split("-x c -Wno-error=implicit-function-declaration -Wno-error=int-conversion -Wno-error=implicit-int "
                 "-Wno-error=incompatible-pointer-types",
                 " "));
  } else {
    append(words, language == Language::cuda ? cuda_flags("cuda_runtime.h") : Words{"-x", "c++"});
    append(words, {"-isystem", cccl_folder(), "-DCCCL_DISABLE_NVTX"});
    // GCC, which nvcc uses for the host, accepts all these.
    append(words, split("-Wno-c++11-narrowing -Wno-register -Wno-vla-cxx-extension -Wno-reserved-user-defined-literal "
                        "-Wno-error=non-pod-varargs -Wno-pass-failed -std=" +
                            flags.standard,
                        " "));
  }
  append(words, flags.macros);
  for (const std::string& folder : flags.system_include_folders)
    append(words, {holds_toolkit(folder) ? "-idirafter" : "-isystem", folder});
  if (flags.relocatable && language == Language::cuda) append(words, {"-fgpu-rdc", "-D__CUDACC_RDC__"});
  if (flags.per_thread_stream) words.emplace_back("-DCUDA_API_PER_THREAD_DEFAULT_STREAM");
  return words;
}

Words host_side_flags(Language language, const CompileFlags& flags) {
  // Programs that work with GCC fall off the ends of functions, and overflow.
  Words words{
      "-c", "-fPIC", "-O" + flags.host_optimization, "-fno-strict-return", "-fwrapv", "-Wno-unknown-warning-option"};
  if (language == Language::cuda) {
    // With any image named, clang writes the list of kernels and variables.
    append(words, {"--cuda-host-only", "-Xclang", "-fcuda-include-gpubinary", "-Xclang", "/dev/null"});
  }
  if (flags.debug) words.emplace_back("-g");
  for (const std::string& flag : flags.host_flags) {
    if (!is_for_linker(flag)) words.push_back(flag == "-fopenmp" ? "-fopenmp=libomp" : flag);
  }
  if (flags.checked) append(words, {"-gline-tables-only", "-fdebug-compilation-dir=."});
  return words;
}

/// What only this file needs.
Words file_flags(const Input& source, const CompileFlags& flags) {
  Words words;
  for (const std::string& folder : flags.include_folders)
    append(words, {holds_toolkit(folder) ? "-idirafter" : "-I", folder});
  for (const std::string& header : flags.pre_includes) append(words, {"-include", header});
  if (flags.hide_warnings) words.emplace_back("-w");
  if (flags.warnings_are_errors) words.emplace_back("-Werror");
  words.emplace_back(flags.color ? "-fcolor-diagnostics" : "-fno-color-diagnostics");
  if (!flags.source_root.empty()) words.push_back("-ffile-prefix-map=" + (flags.source_root / "").string() + "=");
  if (source.language == Language::cuda) {
    // Tells this file's static kernels and variables from those of other files.
    words.push_back("-cuid=" + digest_all({source.path.filename(), read_file(source.path), flags.fingerprint()}));
  }
  words.push_back(source.path.string().starts_with('@') ? "." / source.path : source.path);
  return words;
}

/// Clang's run on the host or the device side of a file.
struct Side {
  Side(const Input& source, const CompileFlags& flags, const Words& side_flags) {
    Words words = language_flags(source.language, flags);
    append(words, side_flags);
    if (source.language == Language::cuda) {
      const Words includes = flags.pre_includes.empty() ? leading_standard_includes(read_file(source.path)) : Words();
      header = precompile_header(words, includes, without_toolkits(flags.include_folders));
    }
    append(words, file_flags(source, flags));
    job = std::make_unique<ClangJob>(words);
    if (!header.bytes.empty()) {
      job->provide(kPrefixPath, header.source);
      job->start_from(header.bytes);
    }
    module = job->translate();
  }

  PrecompiledHeader header;
  std::unique_ptr<ClangJob> job;
  llvm::Module* module = nullptr;
};

Words library_flags(const LinkFlags& flags) {
  const Words ours{"cudart", "cudart_static", "cudadevrt", "cuda", "cublas", "curand", "cufft", "nvToolsExt"};
  const Words nvidias = split("cublasLt cusparse cusolver cudnn nvrtc nccl nppc", " ");
  Words words;
  for (const std::string& folder : flags.library_folders) words.push_back("-L" + folder);
  for (const std::string& library : flags.libraries) {
    if (llvm::is_contained(nvidias, library))
      fail(ErrorKind::unsupported, "the CPU device does not support -l{}", library);
    if (!llvm::is_contained(ours, library)) words.push_back("-l" + library);
  }
  for (const std::string& flag : flags.linker_flags) append(words, {"-Xlinker", flag});
  return words;
}

class ClangToolchain final : public Toolchain {
 public:
  [[nodiscard]] std::string identity() const override { return digest_all(platform::host_driver_flags()); }

  StepResult compile(const Input& source, const CompileFlags& flags, const Path& object) override {
    std::future<Side> device_side;
    if (source.language == Language::cuda) {
      device_side = std::async(std::launch::async,
                               [&] { return Side(source, flags, device_side_flags(flags.fuse_multiply_add)); });
    }
    std::vector<Side> sides;
    sides.emplace_back(source, flags, host_side_flags(source.language, flags));
    if (device_side.valid()) sides.push_back(device_side.get());

    const auto messages = [&] { return merge_messages({sides.front().job.get(), sides.back().job.get()}); };
    if (!sides.front().module || !sides.back().module) throw Error(ErrorKind::compile, messages());
    if (flags.checked) check::instrument_host_code(*sides.front().module);
    if (sides.size() > 1) {
      embed_image(*sides.front().module, make_device_image(*sides.back().module, flags.relocatable), flags.relocatable);
    }
    const std::string code = sides.front().job->emit_object();
    if (code.empty()) throw Error(ErrorKind::compile, messages());
    write_file(object, {code});
    StepResult result{{}, messages()};
    for (const Side& side : sides) {
      result.dependencies.merge(side.job->dependencies());
      result.dependencies.merge(side.header.dependencies);
    }
    return result;
  }

  std::string link(const std::vector<Path>& objects, const BuildOptions& options, const Path& output) override {
    const Path ours = installation::library_folder();
    Words flags{"--driver-mode=g++", "-o", output, options.link.shared ? "-shared" : "-pie", "-pthread"};
    for (const Path& object : objects) flags.push_back("." / object);
    for (const std::string& flag : options.compile.host_flags) {
      flags.push_back(flag == "-fopenmp" ? (ours / ANYWARP_OPENMP_LIBRARY).string() : flag);
    }
    append(flags, library_flags(options.link));
    append(flags,
           {ours / platform::library_file_name("anywarp_cudart"), "-Xlinker", "-rpath", "-Xlinker", ours, "-ldl"});

    const Words command = linker_command(flags);
    std::vector<const char*> words{"ld.lld", "--threads=1"};
    for (const std::string& word : command) words.push_back(word.c_str());
    std::string messages;
    llvm::raw_string_ostream stream(messages);
    static std::mutex one_at_a_time;
    const std::scoped_lock lock(one_at_a_time);
    if (lld::lldMain(words, stream, stream, {{lld::Gnu, &lld::elf::link}}).retCode != 0) {
      const bool lacks_main = messages.find("undefined symbol: main\n") != std::string::npos;
      if (messages.find(".device") != std::string::npos) {
        messages +=
            "help: `.device` marks device code, which must be defined once, with __device__, in a file built with "
            "-rdc=true\n";
      }
      throw Error(ErrorKind::compile, lacks_main ? "error: the program has no `main` function\n" : messages);
    }
    return messages;
  }
};

}  // namespace

std::unique_ptr<Toolchain> make_toolchain() { return std::make_unique<ClangToolchain>(); }

}  // namespace anywarp::cpu
