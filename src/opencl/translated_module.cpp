#include <cstring>

#include "base/fail.h"
#include "base/settings.h"
#include "base/stopwatch.h"
#include "base/text.h"
#include "device/kernel_names.h"
#include "device/registry.h"
#include "opencl/buffers.h"
#include "opencl/modules.h"

namespace anywarp::opencl {
namespace {

constexpr Count kBuildLog = 0x1183, kSinglePrecision = 0x101b;
constexpr Flags kRoundsCorrectly = 1 << 7;

class TranslatedKernel final : public OpenclKernel {
 public:
  TranslatedKernel(const Target& target, Owned handle, std::string name, OpenclText text)
      : OpenclKernel(target, std::move(handle)),
        name_(std::move(name)),
        text_(std::move(text)),
        first_failure_(number_failures(name_, text_.failures)) {
    text_.source = {};
  }

  [[nodiscard]] std::string name() const override { return name_; }
  [[nodiscard]] std::vector<std::size_t> parameter_sizes() const override { return text_.parameter_sizes; }
  [[nodiscard]] std::size_t static_shared_bytes() const override { return text_.shared_bytes; }
  [[nodiscard]] KernelResources resources() const override {
    return {.max_threads_per_block = std::min(text_.max_threads, target.info.max_threads_per_block)};
  }

  std::vector<Owned> set_arguments(void** arguments, const LaunchShape& shape, Queue& queue) const override {
    Count index = 0;
    const auto set = [&](std::size_t size, const void* bytes) {
      check(api().set_argument(handle.get(), index++, size, bytes), name_);
    };
    const auto set_value = [&]<typename T>(const T& value) { set(sizeof(T), static_cast<const void*>(&value)); };
    for (const OpenclText::Part& part : text_.parts) {
      const std::byte* bytes = static_cast<const std::byte*>(arguments[part.argument]) + part.offset;
      if (!part.is_pointer) {
        set(part.size, bytes);
        continue;
      }
      std::uintptr_t address = 0;
      std::memcpy(&address, bytes, sizeof address);
      const Place place = find_place(address, target.context);
      set_value(place.buffer);
      set_value(place.offset);
    }
    if (text_.has_dynamic_shared) {
      set(std::max<std::size_t>(shape.shared_bytes, 16), nullptr);
      set_value(static_cast<std::uint32_t>(shape.shared_bytes));
    }
    if (!text_.failures.empty()) {
      set_value(queue.failure_word());
      set_value(first_failure_);
    }
    return {};
  }

 private:
  std::string name_;
  OpenclText text_;
  std::uint32_t first_failure_;
};

class TranslatedModule final : public ModuleWithoutVariables {
 public:
  TranslatedModule(const Target& target, std::unique_ptr<PortableModule> portable)
      : target_(target), portable_(std::move(portable)), symbols_(portable_->symbols()) {}

  [[nodiscard]] std::vector<std::string> symbols() const override { return symbols_; }

  std::shared_ptr<Kernel> kernel(std::string_view wanted) override {
    const std::string symbol = find_kernel_symbol(wanted, symbols_, {});
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<Kernel>& known = kernels_[symbol];
    if (known) return known;
    const Stopwatch stopwatch(compile_seconds());
    const std::string name = source_name(symbol);
    // After a barrier that is under a condition, PoCL and Intel's runtime for CPUs may mistake one thread for another.
    OpenclText text = portable_->print(symbol, query<Flags>(api().device_info, target_.device, kType) & kProcessor);
    const auto require = [&](bool has, std::string_view what) {
      if (!has)
        fail(ErrorKind::unsupported, "the kernel `{}` needs {}, which {} ({}) lacks", name, what, target_.info.id,
             target_.info.name);
    };
    require(!text.uses_float64 || target_.info.has_float64, "float64");
    require(!text.uses_wide_atomics || target_.extensions.find("cl_khr_int64_base_atomics") != std::string::npos,
            "atomics on 64 bits");
    require(text.shared_bytes <= target_.info.max_shared_bytes_per_block,
            format_bytes(text.shared_bytes) + " of shared memory");
    if (setting("ANYWARP_DUMP").value_or("").find("opencl") != std::string::npos)
      std::fputs(text.source.c_str(), stderr);
    log_step(fmt::format("compiling {} for {}", name, target_.info.id));
    const bool exact = query<Flags>(api().device_info, target_.device, kSinglePrecision) & kRoundsCorrectly;
    const Owned program =
        build_program(target_, text.source, exact ? "-w -cl-fp32-correctly-rounded-divide-sqrt" : "-w");
    Owned handle = create(name, api().release_kernel, api().create_kernel, program.get(), "aw_kernel");
    return known = std::make_shared<TranslatedKernel>(target_, std::move(handle), name, std::move(text));
  }

 private:
  const Target& target_;
  std::unique_ptr<PortableModule> portable_;
  std::vector<std::string> symbols_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Kernel>> kernels_;
};

}  // namespace

Memory ModuleWithoutVariables::variable(std::string_view name) {
  fail(ErrorKind::unsupported, "a module on an OpenCL device has no variables, and so no `{}`", name);
}

Owned build_program(const Target& target, const std::string& source, std::string flags, std::string* warnings) {
  const char* text = source.c_str();
  Owned program = create("compiling", api().release_program, api().create_program, target.context, 1, &text, nullptr);
  if (flags.find("-cl-std") == std::string::npos) flags += " -cl-std=CL1.2";
  const Status status = api().build(program.get(), 1, &target.device, flags.c_str(), nullptr, nullptr);
  if (status == kSuccess && !warnings) return program;
  const std::string log = query_text(api().build_info, program.get(), target.device, kBuildLog);
  if (status != kSuccess)
    throw Error(ErrorKind::compile,
                trim(log).empty() ? fmt::format("OpenCL's error {}, with the options `{}`\n", status, flags) : log);
  *warnings = log;
  return program;
}

std::shared_ptr<Module> compile_translated(const Target& target, std::string_view source,
                                           const CompileOptions& options) {
  return std::make_shared<TranslatedModule>(target,
                                            choose_device("cpu", {}).backend->load().compile_portable(source, options));
}

}  // namespace anywarp::opencl
