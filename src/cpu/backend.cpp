// The CPU back end's side of the device interface, and the entry point of its library.
#include "device/backend.h"

#include "base/fail.h"
#include "base/platform/processor.h"
#include "cpu/check/session.h"
#include "cpu/frontend/module_source.h"
#include "cpu/frontend/toolchain.h"
#include "cpu/opencl_c/portable_module.h"
#include "cpu/profile/session.h"
#include "cpu/runtime/launch.h"
#include "cpu/runtime/machine.h"
#include "cpu/runtime/properties.h"
#include "cpu/runtime/workers.h"
#include "device/kernel_names.h"
#include "device/ownership.h"

namespace anywarp::cpu {
namespace {

void wait_and_settle(const Queue::Mark& mark) {
  mark.wait();
  if (auto fault = Machine::instance().settle()) throw Error(*fault);
}

class CpuBuffer final : public Buffer {
 public:
  /// The storage belongs to `owner` if there is one, and otherwise to the buffer.
  CpuBuffer(std::uintptr_t start, std::size_t bytes, MemoryKind kind, std::shared_ptr<void> owner = {})
      : Buffer(start, bytes, kind), owner_(std::move(owner)) {}

  ~CpuBuffer() override {
    if (!owner_) Machine::instance().heap.release(address());
  }

 private:
  std::shared_ptr<void> owner_;
};

std::byte* view(const Memory& memory) {
  return host_view(own<CpuBuffer>(memory.buffer.get(), "memory").address()) + memory.offset;
}

class CpuModule final : public Module {
 public:
  CpuModule(CompiledSource source, int device)
      : loaded_(std::make_shared<LoadedModule>(std::move(source.bitcode), std::map<std::string, void*>(), device)),
        instantiated_(std::move(source.instantiated)) {
    loaded_->sources = std::move(source.sources);
  }

  std::shared_ptr<Kernel> kernel(std::string_view name) override {
    return std::make_shared<CpuKernel>(loaded_, *loaded_->kernel(find_kernel_symbol(name, symbols(), instantiated_)));
  }

  [[nodiscard]] std::vector<std::string> symbols() const override {
    std::vector<std::string> all;
    for (const KernelSummary& kernel : loaded_->summary().kernels) all.push_back(kernel.symbol);
    return all;
  }

  [[nodiscard]] std::vector<std::string> variable_symbols() const override {
    std::vector<std::string> all;
    for (const VariableSummary& variable : loaded_->summary().variables) all.push_back(variable.symbol);
    return all;
  }

  Memory variable(std::string_view name) override {
    const std::span<std::byte> storage = loaded_->variable(name);
    if (storage.empty()) fail(ErrorKind::invalid_argument, "the module has no variable `{}`", name);
    return {std::make_shared<CpuBuffer>(reinterpret_cast<std::uintptr_t>(storage.data()), storage.size(),
                                        MemoryKind::device, loaded_)};
  }

 private:
  std::shared_ptr<LoadedModule> loaded_;
  std::map<std::string, std::string> instantiated_;
};

struct CpuEvent final : Event {
  explicit CpuEvent(Queue::Stamp stamp) : stamp(std::move(stamp)) {}

  bool done() override { return stamp.mark.reached(); }
  void synchronize() override { wait_and_settle(stamp.mark); }

  double seconds_since(Event& start) override {
    const Queue::Stamp& first = own<CpuEvent>(&start, "event").stamp;
    start.synchronize();
    synchronize();
    return std::chrono::duration<double>(*stamp.time - *first.time).count();
  }

  Queue::Stamp stamp;
};

class CpuStream final : public Stream {
 public:
  explicit CpuStream(const DeviceInfo& device) : device_(device) {}

  [[nodiscard]] std::uintptr_t handle() const override { return 0; }
  std::shared_ptr<Event> record() override { return std::make_shared<CpuEvent>(queue_->stamp()); }
  void wait(const std::shared_ptr<Event>& event) override {
    queue_->wait_for(own<CpuEvent>(event.get(), "event").stamp.mark);
  }
  void synchronize() override { wait_and_settle(queue_->end()); }

 private:
  [[nodiscard]] const DeviceInfo& device_info() const override { return device_; }

  void do_upload(const Memory& to, std::span<const std::byte> from) override {
    synchronize();
    profile::run_copy("host to device", from.size(), [&] { copy_in_parallel(view(to), from.data(), from.size()); });
  }

  void do_download(std::span<std::byte> to, const Memory& from) override {
    synchronize();
    profile::run_copy("device to host", to.size(), [&] { copy_in_parallel(to.data(), view(from), to.size()); });
  }

  void do_copy(const Memory& to, const Memory& from, std::size_t bytes) override {
    queue_->submit([target = view(to), source = view(from), bytes, held = std::pair(to, from)] {
      profile::run_copy("device to device", bytes, [&] { copy_in_parallel(target, source, bytes); });
    });
  }

  void do_fill(const Memory& to, std::uint8_t value, std::size_t bytes) override {
    queue_->submit([target = view(to), value, bytes, held = to] {
      profile::run_copy("fill", bytes, [&] { fill_in_parallel(target, value, bytes); });
    });
  }

  void do_launch(const Kernel& kernel, const LaunchShape& shape, void** arguments, std::vector<Memory> held) override {
    for (const Memory& memory : held) view(memory);
    Task task = prepare_launch(own<const CpuKernel>(&kernel, "kernel"), shape, arguments);
    queue_->submit(held.empty() ? std::move(task) : [task = std::move(task), held = std::move(held)] { task(); });
  }

  const DeviceInfo& device_;
  std::shared_ptr<Queue> queue_ = Machine::instance().make_queue(device_.ordinal);
};

class CpuDevice final : public Device {
 public:
  explicit CpuDevice(int ordinal) {
    info_.ordinal = ordinal;
    if (ordinal > 0) info_.id = fmt::format("cpu:{}", ordinal);
  }

  [[nodiscard]] const DeviceInfo& info() const override { return info_; }
  std::size_t free_bytes() override { return Machine::instance().heap.free_bytes(); }
  [[nodiscard]] std::optional<int> attribute(int number) const override { return device_attribute(number); }
  std::shared_ptr<Stream> create_stream() override { return std::make_shared<CpuStream>(info_); }
  void while_current(const std::function<void()>& call) override { call(); }

  Memory adopt(std::uintptr_t address, std::size_t bytes, std::shared_ptr<void> owner) override {
    if (!owner) owner = std::make_shared<bool>();
    return {std::make_shared<CpuBuffer>(address | platform::kDeviceTag, bytes, MemoryKind::device, std::move(owner))};
  }

  [[nodiscard]] std::uintptr_t platform_address(const Memory& memory) const override {
    return reinterpret_cast<std::uintptr_t>(view(memory));
  }

  std::shared_ptr<Stream> adopt_stream(std::uintptr_t handle) override {
    if (handle != 0) fail(ErrorKind::invalid_argument, "the CPU device cannot use another library's stream");
    return standard_;
  }

  void synchronize() override {
    for (const Queue::Mark& mark : Machine::instance().unfinished(info_.ordinal)) mark.wait();
    wait_and_settle({});
  }

 private:
  std::shared_ptr<Buffer> do_allocate(std::size_t bytes, MemoryKind kind) override {
    const Heap::Kind heap_kind = kind == MemoryKind::device    ? Heap::Kind::device
                                 : kind == MemoryKind::managed ? Heap::Kind::managed
                                                               : Heap::Kind::pinned;
    return std::make_shared<CpuBuffer>(Machine::instance().heap.allocate(bytes, heap_kind, info_.ordinal), bytes, kind);
  }

  std::shared_ptr<Module> do_compile(std::string_view source, const CompileOptions& options) override {
    return std::make_shared<CpuModule>(compile_module_source(source, options), info_.ordinal);
  }

  DeviceInfo info_ = Machine::instance().info;
  std::shared_ptr<Stream> standard_ = std::make_shared<CpuStream>(info_);
};

class CpuBackend final : public Backend {
 public:
  CpuBackend() {
    for (int i = 0; i < Machine::instance().device_count; ++i) devices_.push_back(new CpuDevice(i));
  }

  const std::vector<Device*>& devices() override { return devices_; }
  std::unique_ptr<Toolchain> toolchain(Device& /*device*/) override { return make_toolchain(); }
  std::unique_ptr<Checker> start_checker() override { return check::start_checker(); }
  std::unique_ptr<Profiler> start_profiler(const ProfilerOptions& options) override {
    return profile::Session::start(options);
  }

  std::unique_ptr<PortableModule> compile_portable(std::string_view source, const CompileOptions& options) override {
    return cpu::compile_portable(source, options);
  }

  std::vector<Checkup> examine() override {
    return {{Checkup::State::found, "CPU",
             fmt::format("{}, {} threads, {}", platform::processor_name(), worker_count(),
                         platform::instruction_set().name),
             ""}};
  }

 private:
  std::vector<Device*> devices_;
};

}  // namespace
}  // namespace anywarp::cpu

extern "C" anywarp::Backend* anywarp_cpu_backend() { return new anywarp::cpu::CpuBackend; }
