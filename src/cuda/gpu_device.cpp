#include "cuda/gpu_device.h"

#include <array>
#include <mutex>

#include "base/fail.h"
#include "base/text.h"
#include "cuda/device_runtime.h"
#include "cuda/driver.h"
#include "cuda/nvrtc.h"
#include "device/kernel_names.h"
#include "device/launch_limits.h"
#include "device/ownership.h"

namespace anywarp::cuda {
namespace {

Address address_of(const Memory& memory) { return memory.buffer->address() + memory.offset; }

class GpuBuffer final : public Buffer {
 public:
  /// The storage belongs to `owner` if there is one, and otherwise to the buffer.
  GpuBuffer(ContextHandle context, Address start, std::size_t bytes, MemoryKind kind, std::shared_ptr<void> owner = {})
      : Buffer(start, bytes, kind), context_(context), owner_(std::move(owner)) {}

  ~GpuBuffer() override {
    if (owner_ || address() == 0) return;
    const CurrentContext current(context_);
    driver().synchronize_context();
    (kind() == MemoryKind::pinned ? driver().release_pinned : driver().release)(address());
  }

 private:
  ContextHandle context_;
  std::shared_ptr<void> owner_;
};

struct GpuKernel final : Kernel {
  [[nodiscard]] std::string name() const override { return source_name(symbol); }
  [[nodiscard]] std::vector<std::size_t> parameter_sizes() const override { return sizes; }
  [[nodiscard]] std::size_t static_shared_bytes() const override { return static_cast<std::size_t>(shared); }
  [[nodiscard]] KernelResources resources() const override { return used; }

  std::shared_ptr<Module> module;
  FunctionHandle function = nullptr;
  std::string symbol;
  std::vector<std::size_t> sizes;
  int shared = 0;
  KernelResources used;
};

class GpuModule final : public Module, public std::enable_shared_from_this<GpuModule> {
 public:
  GpuModule(ContextHandle context, const DeviceInfo& device, CompiledModule compiled)
      : context_(context), device_(device), compiled_(std::move(compiled)) {
    const CurrentContext current(context_);
    check(driver().load_module(&handle_, compiled_.image.data()), "loading a module");
  }
  GpuModule(const GpuModule&) = delete;
  GpuModule& operator=(const GpuModule&) = delete;

  ~GpuModule() override {
    const CurrentContext current(context_);
    driver().synchronize_context();
    driver().unload_module(handle_);
  }

  [[nodiscard]] std::vector<std::string> symbols() const override {
    std::vector<std::string> all;
    all.reserve(compiled_.parameter_sizes.size());
    for (const auto& [symbol, sizes] : compiled_.parameter_sizes) all.push_back(symbol);
    return all;
  }

  std::shared_ptr<Kernel> kernel(std::string_view name) override {
    auto kernel = std::make_shared<GpuKernel>();
    kernel->module = shared_from_this();
    kernel->symbol = find_kernel_symbol(name, symbols(), compiled_.instantiated);
    kernel->sizes = compiled_.parameter_sizes[kernel->symbol];
    const CurrentContext current(context_);
    check(driver().module_function(&kernel->function, handle_, kernel->symbol.c_str()), name);
    const auto get = [&](FunctionAttribute attribute) {
      int value = 0;
      check(driver().function_attribute(&value, attribute, kernel->function), name);
      return value;
    };
    kernel->shared = get(FunctionAttribute::static_shared);
    kernel->used = {get(FunctionAttribute::registers), static_cast<std::size_t>(get(FunctionAttribute::local_bytes)),
                    static_cast<std::uint32_t>(get(FunctionAttribute::max_threads))};
    const int dynamic = static_cast<int>(device_.max_shared_bytes_per_block) - kernel->shared;
    check(driver().set_function_attribute(kernel->function, FunctionAttribute::max_dynamic_shared, dynamic), name);
    return kernel;
  }

  [[nodiscard]] std::vector<std::string> variable_symbols() const override { return compiled_.variables; }

  Memory variable(std::string_view name) override {
    const CurrentContext current(context_);
    Address address = 0;
    std::size_t bytes = 0;
    const Status status = driver().module_variable(&address, &bytes, handle_, std::string(name).c_str());
    if (status == kNotFound) fail(ErrorKind::invalid_argument, "the module has no variable `{}`", name);
    check(status, name);
    return {std::make_shared<GpuBuffer>(context_, address, bytes, MemoryKind::device, shared_from_this())};
  }

 private:
  ContextHandle context_;
  const DeviceInfo& device_;
  CompiledModule compiled_;
  ModuleHandle handle_ = nullptr;
};

class GpuEvent final : public Event {
 public:
  /// `context` is current.
  explicit GpuEvent(ContextHandle context) : context_(context) { check(driver().create_event(&handle_, 0), "record"); }
  GpuEvent(const GpuEvent&) = delete;
  GpuEvent& operator=(const GpuEvent&) = delete;
  ~GpuEvent() override { driver().destroy_event(handle_); }

  bool done() override {
    const CurrentContext current(context_);
    const Status status = driver().query_event(handle_);
    if (status != kNotReady) check(status, "querying an event");
    return status == kSuccess;
  }

  void synchronize() override {
    const CurrentContext current(context_);
    check(driver().synchronize_event(handle_), "waiting for an event");
  }

  double seconds_since(Event& start) override {
    EventHandle first = own<GpuEvent>(&start, "event").handle_;
    start.synchronize();
    synchronize();
    const CurrentContext current(context_);
    float milliseconds = 0;
    check(driver().event_milliseconds(&milliseconds, first, handle_), "seconds_since");
    return milliseconds / 1e3;
  }

  [[nodiscard]] EventHandle handle() const { return handle_; }

 private:
  ContextHandle context_;
  EventHandle handle_ = nullptr;
};

class GpuStream final : public Stream {
 public:
  GpuStream(ContextHandle context, const DeviceInfo& device) : context_(context), device_(device) {
    constexpr unsigned non_blocking = 1;
    const CurrentContext current(context_);
    check(driver().create_stream(&handle_, non_blocking), "create_stream");
  }
  GpuStream(ContextHandle context, const DeviceInfo& device, std::uintptr_t foreign)
      : context_(context), device_(device), handle_(reinterpret_cast<StreamHandle>(foreign)), owned_(false) {}
  GpuStream(const GpuStream&) = delete;
  GpuStream& operator=(const GpuStream&) = delete;
  ~GpuStream() override {
    if (owned_) driver().destroy_stream(handle_);
  }

  [[nodiscard]] std::uintptr_t handle() const override { return reinterpret_cast<std::uintptr_t>(handle_); }

  std::shared_ptr<Event> record() override {
    const CurrentContext current(context_);
    auto event = std::make_shared<GpuEvent>(context_);
    check(driver().record_event(event->handle(), handle_), "record");
    return event;
  }

  void wait(const std::shared_ptr<Event>& event) override {
    const CurrentContext current(context_);
    check(driver().wait_for_event(handle_, own<GpuEvent>(event.get(), "event").handle(), 0), "wait");
  }

  void synchronize() override {
    const CurrentContext current(context_);
    check(driver().synchronize_stream(handle_), "waiting for a stream");
  }

 private:
  [[nodiscard]] const DeviceInfo& device_info() const override { return device_; }

  static Address checked(const Memory& memory) {
    own<GpuBuffer>(memory.buffer.get(), "memory");
    return address_of(memory);
  }

  void transfer(Address to, Address from, std::size_t bytes) {
    const CurrentContext current(context_);
    check(driver().copy(to, from, bytes, handle_), "copy");
  }

  void do_upload(const Memory& to, std::span<const std::byte> from) override {
    transfer(checked(to), reinterpret_cast<Address>(from.data()), from.size());
    synchronize();  // The driver reads pinned bytes later, and `from` may be pinned.
  }

  void do_download(std::span<std::byte> to, const Memory& from) override {
    transfer(reinterpret_cast<Address>(to.data()), checked(from), to.size());
    synchronize();
  }

  void do_copy(const Memory& to, const Memory& from, std::size_t bytes) override {
    transfer(checked(to), checked(from), bytes);
  }

  void do_fill(const Memory& to, std::uint8_t value, std::size_t bytes) override {
    const CurrentContext current(context_);
    check(driver().fill(checked(to), value, bytes, handle_), "fill");
  }

  void do_launch(const Kernel& kernel, const LaunchShape& shape, void** arguments, std::vector<Memory> held) override {
    FunctionHandle function = own<const GpuKernel>(&kernel, "kernel").function;
    for (const Memory& memory : held) checked(memory);
    const auto [grid, block] = std::pair(shape.grid, shape.block);
    const auto shared = static_cast<unsigned>(shape.shared_bytes);
    const CurrentContext current(context_);
    const Status status = shape.cooperative ? driver().launch_cooperative(function, grid.x, grid.y, grid.z, block.x,
                                                                          block.y, block.z, shared, handle_, arguments)
                                            : driver().launch(function, grid.x, grid.y, grid.z, block.x, block.y,
                                                              block.z, shared, handle_, arguments, nullptr);
    if (status != kSuccess) check(status, describe_launch(kernel.name(), shape));
  }

  ContextHandle context_;
  const DeviceInfo& device_;
  StreamHandle handle_ = nullptr;
  bool owned_ = true;
};

DeviceInfo read_info(int ordinal, int handle) {
  const auto get = [&](DeviceAttribute attribute) {
    int value = 0;
    check(driver().device_attribute(&value, attribute, handle), "reading a GPU's limits");
    return static_cast<std::uint32_t>(value);
  };
  using enum DeviceAttribute;
  std::array<char, 256> name{};
  DeviceInfo info;
  check(driver().device_name(name.data(), name.size(), handle), "reading a GPU's name");
  check(driver().device_memory(&info.memory_bytes, handle), "reading a GPU's memory");
  info.id = fmt::format("cuda:{}", ordinal);
  info.name = name.data();
  info.platform = Platform::cuda;
  info.ordinal = ordinal;
  info.compute_major = static_cast<int>(get(compute_major));
  info.compute_minor = static_cast<int>(get(compute_minor));
  info.multiprocessors = static_cast<int>(get(multiprocessors));
  info.warp_size = static_cast<int>(get(warp_size));
  info.max_threads_per_block = get(max_threads_per_block);
  info.max_block = {get(max_block_x), get(max_block_y), get(max_block_z)};
  info.max_grid = {get(max_grid_x), get(max_grid_y), get(max_grid_z)};
  info.shared_bytes_per_block = get(shared_per_block);
  info.max_shared_bytes_per_block = get(shared_per_block_opt_in);
  info.constant_bytes = get(constant_bytes);
  return info;
}

class GpuDevice final : public Device {
 public:
  explicit GpuDevice(int ordinal) {
    check(driver().device_get(&handle_, ordinal), "opening a GPU");
    info_ = read_info(ordinal, handle_);
  }

  [[nodiscard]] const DeviceInfo& info() const override { return info_; }

  std::size_t free_bytes() override {
    const CurrentContext current(context());
    std::size_t free = 0;
    std::size_t total = 0;
    check(driver().memory_info(&free, &total), "free_bytes");
    return free;
  }

  [[nodiscard]] std::optional<int> attribute(int number) const override {
    int value = 0;
    const Status status = driver().device_attribute(&value, static_cast<DeviceAttribute>(number), handle_);
    return status == kSuccess ? std::optional(value) : std::nullopt;
  }

  std::shared_ptr<Stream> create_stream() override { return std::make_shared<GpuStream>(context(), info_); }

  std::shared_ptr<Stream> adopt_stream(std::uintptr_t handle) override {
    return std::make_shared<GpuStream>(context(), info_, handle);
  }

  Memory adopt(std::uintptr_t address, std::size_t bytes, std::shared_ptr<void> owner) override {
    if (!owner) owner = std::make_shared<bool>();
    return {std::make_shared<GpuBuffer>(context(), address, bytes, MemoryKind::device, std::move(owner))};
  }

  [[nodiscard]] std::uintptr_t platform_address(const Memory& memory) const override { return address_of(memory); }

  void while_current(const std::function<void()>& call) override {
    const CurrentContext current(context());
    call();
  }

  void synchronize() override {
    const CurrentContext current(context());
    check(driver().synchronize_context(), "waiting for the device");
  }

 private:
  ContextHandle context() {
    std::call_once(retained_, [&] { check(driver().retain_context(&context_, handle_), "opening " + info_.id); });
    return context_;
  }

  std::shared_ptr<Buffer> do_allocate(std::size_t bytes, MemoryKind kind) override {
    constexpr unsigned for_all_streams = 1;
    constexpr unsigned portable_and_mapped = 3;
    const CurrentContext current(context());
    Address address = 0;
    const Status status = bytes == 0                   ? kSuccess
                          : kind == MemoryKind::device ? driver().allocate(&address, bytes)
                          : kind == MemoryKind::managed
                              ? driver().allocate_managed(&address, bytes, for_all_streams)
                              : driver().allocate_pinned(&address, bytes, portable_and_mapped);
    if (status != kSuccess) check(status, fmt::format("allocating {} on {}", format_bytes(bytes), info_.id));
    return std::make_shared<GpuBuffer>(context(), address, bytes, kind);
  }

  std::shared_ptr<Module> do_compile(std::string_view source, const CompileOptions& options) override {
    const int architecture = (info_.compute_major * 10) + info_.compute_minor;
    CompiledModule compiled = compile_with_nvrtc(source, options, architecture);
    if (options.device_launches) while_current([&] { compiled.image = link_device_runtime(compiled.image); });
    return std::make_shared<GpuModule>(context(), info_, std::move(compiled));
  }

  int handle_ = 0;
  DeviceInfo info_;
  std::once_flag retained_;
  ContextHandle context_ = nullptr;
};

}  // namespace

std::unique_ptr<Device> open_gpu(int ordinal) { return std::make_unique<GpuDevice>(ordinal); }

}  // namespace anywarp::cuda
