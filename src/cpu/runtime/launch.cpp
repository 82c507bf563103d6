#include "cpu/runtime/launch.h"

#include <algorithm>
#include <cstring>
#include <list>
#include <thread>

#include "base/fail.h"
#include "cpu/check/grid.h"
#include "cpu/profile/sampler.h"
#include "cpu/profile/session.h"
#include "cpu/runtime/grid_run.h"
#include "cpu/runtime/machine.h"
#include "cpu/runtime/workers.h"
#include "cpu/scalar/scalar_block.h"
#include "cpu/simd/simd_block.h"
#include "device/launch_limits.h"

namespace anywarp::cpu {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::uint64_t kMostThreadsInChunk = 1 << 16;

struct alignas(kBlockAlignment) ArgumentLine {
  std::array<std::byte, kBlockAlignment> bytes;
};
using ArgumentBlock = std::vector<ArgumentLine>;

std::byte* bytes_of(ArgumentBlock& block) { return reinterpret_cast<std::byte*>(block.data()); }

/// Hands out blocks in increasing order, in runs that shrink towards the end so that workers finish together.
class BlockDealer {
 public:
  BlockDealer(const LaunchShape& shape, bool one_by_one)
      : total_(shape.grid.count()), longest_(one_by_one ? 1 : kMostThreadsInChunk / shape.block.count()) {}

  /// The first block and the one after the last; equal when none is left.
  std::pair<std::uint64_t, std::uint64_t> take() {
    const std::uint64_t left = total_ - std::min(total_, next_.load(std::memory_order_relaxed));
    const std::uint64_t length = std::clamp<std::uint64_t>(left / (std::uint64_t{4} * worker_count()), 1, longest_);
    const std::uint64_t first = next_.fetch_add(length, std::memory_order_relaxed);
    return {std::min(first, total_), std::min(first + length, total_)};
  }

 private:
  std::uint64_t total_, longest_;
  alignas(64) std::atomic<std::uint64_t> next_ = 0;
};

/// One system thread's share of a run. It owns all that must outlive a fault.
class Worker {
 public:
  /// `done` is blocks to leave out, in increasing order, of a kernel that does not wait.
  Worker(GridRun& run, BlockDealer& dealer, std::span<const std::uint64_t> done)
      : run_(run), dealer_(dealer), done_(done) {}

  void work() {
    running.run = &run_;
    if (run_.code.facts.may_wait) {
      take_turns();
      return;
    }
    if (run_.code.facts.needs_fibers) admit(0);
    for (auto range = dealer_.take(); range.first < range.second && !run_.aborted; range = dealer_.take()) {
      for (auto gap = std::ranges::lower_bound(done_, range.first); gap != done_.end() && *gap < range.second; ++gap) {
        run_to_end(std::exchange(range.first, *gap + 1), *gap);
      }
      run_to_end(range.first, range.second);
    }
  }

 private:
  struct Resident {
    std::unique_ptr<BlockMemory> memory;
    std::unique_ptr<ResidentBlock> block;
  };

  void run_to_end(std::uint64_t block, std::uint64_t end) {
    while (block < end) {
      std::uint64_t count = 1;
      if (run_.code.facts.needs_fibers) {
        residents_.front().block->start(block);
        residents_.front().block->advance();
      } else {
        Context context = BlockMemory::own().context(run_, block);
        running.context = &context;
        if (run_.code.simd) {
          count = std::min<std::uint64_t>(end - block, run_.shape.grid.x - context.registers[kBlockIndex]);
          run_.code.simd(run_.arguments, &context, static_cast<std::uint32_t>(count));
        } else {
          run_threads_in_turn(run_, context);
        }
      }
      block += count;
    }
  }

  void admit(std::uint64_t block) {
    if (spare_.empty()) {
      Resident& made = spare_.emplace_back();
      if (!residents_.empty()) made.memory = std::make_unique<BlockMemory>();
      BlockMemory& memory = made.memory ? *made.memory : BlockMemory::own();
      made.block = run_.code.simd ? make_simd_block(run_, memory) : make_scalar_block(run_, memory);
    }
    residents_.splice(residents_.end(), spare_, spare_.begin());
    residents_.back().block->start(block);
  }

  /// Blocks that poll take turns. Another is let in when they seem to be waiting for one that has not started.
  void take_turns() {
    constexpr std::chrono::microseconds patience{200};
    constexpr std::chrono::milliseconds patience_while_moving{20};
    const std::uint64_t room = most_resident_blocks(run_.shape.block.count(), 0);
    Clock::time_point last_change = Clock::now();
    Clock::time_point last_progress = last_change;
    for (bool more = true; !run_.aborted && (more || !residents_.empty());) {
      const Clock::time_point now = Clock::now();
      const bool stuck = now - last_progress > patience || now - last_change > patience_while_moving;
      if (more && (residents_.empty() || ((stuck || run_.shape.cooperative) && residents_.size() < room))) {
        const auto [first, end] = dealer_.take();
        more = first < end;
        if (more) admit(first);
        last_change = last_progress = now;
      } else if (now - last_progress > patience) {
        std::this_thread::yield();  // The awaited block's worker may need this core.
      }
      for (auto resident = residents_.begin(); resident != residents_.end();) {
        const ResidentBlock::Progress progress = resident->block->advance();
        if (progress != ResidentBlock::Progress::none) last_progress = now;
        const auto current = resident++;
        if (progress == ResidentBlock::Progress::finished) spare_.splice(spare_.begin(), residents_, current);
      }
    }
  }

  GridRun& run_;
  BlockDealer& dealer_;
  std::span<const std::uint64_t> done_;
  std::list<Resident> residents_, spare_;
};

std::string describe_fault(const platform::Fault& fault) {
  if (!fault.bad_address) return "ran an illegal instruction";
  if (!fault.address) return "used a pointer that is no device address";
  if (*fault.address < platform::kPageBytes) return "used a null pointer";
  return fmt::format("accessed address {:#x}, which is outside device memory", *fault.address);
}

template <typename Work>
void catch_for(GridRun& run, Work work) {
  try {
    work();
  } catch (const std::exception& error) {
    run.fail(ErrorKind::out_of_memory, fmt::format("could not go on: {}", error.what()));
  }
}

struct Launch {
  CpuKernel kernel;
  const KernelCode& code;
  LaunchShape shape;
  ArgumentBlock arguments;
  std::shared_ptr<check::Session> session;     ///< If it is checked.
  std::shared_ptr<profile::Session> profiler;  ///< If it is profiled, with `counted`.
  const KernelCode* counted;
  std::uint64_t interruptions = Machine::instance().interruptions;

  [[nodiscard]] bool interrupted() const {
    return !shape.trusted && Machine::instance().interruptions != interruptions;
  }

  /// What is wrong with `pointer` on this device, if anything. The checker judges another device's memory itself.
  [[nodiscard]] std::string objection_to(std::uintptr_t pointer) const {
    const Machine& machine = Machine::instance();
    if (pointer < platform::kPageBytes) return "";
    if (!machine.heap.reachable(pointer))
      return "a host pointer, and a kernel needs one from cudaMalloc or cudaMallocManaged";
    const auto allocation = machine.device_count > 1 && !session ? machine.heap.find(pointer) : std::nullopt;
    if (!allocation || machine.reaches(kernel.module->device, allocation->kind, allocation->device)) return "";
    return fmt::format("a pointer to device {}, and the kernel ran on device {} without peer access to that",
                       allocation->device, kernel.module->device);
  }

  /// Makes such pointers fault, as they would on a GPU. Returns what to say if the kernel then does.
  std::string disable_foreign_pointers(ArgumentBlock& block) const {
    std::string remark;
    for (const std::uint32_t offset : code.facts.dereferenced) {
      std::uintptr_t pointer = 0;
      std::memcpy(&pointer, bytes_of(block) + offset, sizeof pointer);
      const std::string objection = objection_to(pointer);
      if (objection.empty()) continue;
      pointer |= platform::kUnreachableBit;
      std::memcpy(bytes_of(block) + offset, &pointer, sizeof pointer);
      const auto number = std::ranges::count_if(kernel.summary.parameters,
                                                [&](const auto& parameter) { return parameter.offset <= offset; });
      remark = fmt::format("; argument {} holds {}", number, objection);
    }
    return remark;
  }

  void operator()() const {
    Machine& machine = Machine::instance();
    if (!shape.trusted && machine.fault_kind()) return;
    machine.stoppable_runs += shape.trusted ? 0 : 1;
    if (!interrupted()) run();
    machine.stoppable_runs -= shape.trusted ? 0 : 1;
  }

  void run_children(GridRun& run) const {
    constexpr int kDeepestNesting = 24;
    thread_local int depth = 0;
    ++depth;
    for (ChildLaunch& child : run.children) {
      if (run.aborted || interrupted()) break;
      try {
        if (depth > kDeepestNesting) fail(ErrorKind::launch_limit, "launches may be nested {} deep", kDeepestNesting);
        const CpuKernel launched(kernel.module, *kernel.module->kernel(child.symbol));
        check_launch_limits(Machine::instance().info, launched, child.shape);
        std::vector<void*> places;
        places.reserve(launched.summary.parameters.size());
        for (const auto& parameter : launched.summary.parameters) places.push_back(&child.arguments[parameter.offset]);
        prepare_launch(launched, child.shape, places.data())();
      } catch (const Error& error) {
        run.fail(ErrorKind::trap, fmt::format("made a launch that failed: {}", error.what()));
      }
    }
    --depth;
  }

  using Spawn = std::function<void(GridRun& run, const std::function<void(const std::function<void()>&)>& guard)>;

  /// One execution of `version`, whose blocks `spawn` runs, each thread under `guard`. Returns whether it ended well.
  bool execute(const KernelCode& version, const Spawn& spawn) const {  // NOLINT(modernize-use-nodiscard)
    ArgumentBlock block = arguments;
    const std::string remark = disable_foreign_pointers(block);
    GridRun run{version,
                shape,
                bytes_of(block),
                kernel.summary.argument_bytes,
                session ? version.probes->sites.front().bytes : kernel.summary.shared_bytes,
                kernel.module->device};
    const std::function<bool(std::uintptr_t)> stops_at = [&](std::uintptr_t instruction) {
      if (!interrupted()) return false;
      run.aborted = true;
      return version.object->holds(instruction) || kernel.module->holds_code(instruction);
    };
    const auto guard = [&](const std::function<void()>& work) {
      if (const auto fault = platform::run_guarded(work, stops_at)) {
        run.fail(fault->bad_address ? ErrorKind::illegal_address : ErrorKind::trap,
                 describe_fault(*fault) + (fault->address ? "" : remark));
      }
    };
    catch_for(run, [&] { spawn(run, guard); });
    run.flush_output();
    run_children(run);
    if (run.fault) {
      Machine::instance().raise(
          Error(run.fault->kind(), fmt::format("{} {}", describe_launch(kernel.name(), shape), run.fault->what())));
    }
    return !run.aborted;
  }

  void run_blocks(const KernelCode& version, std::uint64_t threads, std::span<const std::uint64_t> done = {}) const {
    BlockDealer dealer(shape, version.facts.may_wait);
    execute(version, [&](GridRun& run, const auto& guard) {
      share_work(threads, [&] {
        catch_for(run, [&] {
          Worker worker(run, dealer, done);
          guard([&] { worker.work(); });
        });
      });
    });
  }

  /// Some blocks run as counted code, and the rest as usual. Blocks that wait for each other are all counted.
  void run_profiled() const {
    LaunchRecord record{kernel.summary.symbol, shape.grid, shape.block,
                        kernel.summary.shared_bytes + shape.shared_bytes, profiler->begin()};
    const profile::Session::Allowance allowance = profiler->allow(record);
    profile::Tally tally(counted->sites);
    tally.make_current();
    if (code.facts.may_wait || counted->facts.may_wait) {
      run_blocks(*counted, 1);
      record.counted_blocks = shape.grid.count();
    } else {
      std::vector<std::uint64_t> done;
      const bool well = execute(*counted, [&](GridRun& run, const auto& guard) {
        profile::Sampler sampler(run, tally, allowance.effort, done);
        guard([&] { sampler.work(); });
      });
      if (!well) return;
      std::ranges::sort(done);
      if (done.size() < shape.grid.count()) run_blocks(code, shape.grid.count(), done);
      record.counted_blocks = done.size();
    }
    tally.finish(record, allowance.in_detail);
    profiler->add(std::move(record));
  }

  void run() const {
    if (profiler) {
      run_profiled();
    } else if (session) {
      execute(code, [&](GridRun& run, const auto& guard) {
        check::Grid grid(*session, run, describe_launch(kernel.name(), shape));
        guard([&] { grid.work(); });
      });
    } else {
      run_blocks(code, shape.grid.count());
    }
  }
};

}  // namespace

unsigned resident_blocks(std::uint64_t threads, std::size_t shared_bytes) {
  constexpr std::uint64_t most_blocks = 32;
  constexpr std::uint64_t most_threads = 2048;
  constexpr std::size_t reserved = 1024;
  const std::uint64_t by_threads = most_threads / platform::round_up(threads, kWarpSize);
  const std::uint64_t by_shared = (kSharedLimit + reserved) / platform::round_up(shared_bytes + reserved, 128);
  return static_cast<unsigned>(std::min({most_blocks, by_threads, by_shared}));
}

std::uint64_t most_resident_blocks(std::uint64_t threads, std::size_t shared_bytes) {
  // As many as an A100 holds at once, whatever the number of cores.
  return std::uint64_t{std::max(108U, worker_count())} * resident_blocks(threads, shared_bytes);
}

Task prepare_launch(const CpuKernel& kernel, const LaunchShape& shape, void* const* arguments) {
  const KernelSummary& summary = kernel.summary;
  if (shape.block.count() > summary.max_threads) {
    fail(ErrorKind::launch_limit, "{} did not start: its __launch_bounds__ allow {} threads a block",
         describe_launch(kernel.name(), shape), summary.max_threads);
  }
  if (shape.cooperative && shape.grid.count() > most_cooperative_blocks(kernel, shape)) {
    fail(ErrorKind::launch_limit, "{} did not start: a cooperative launch may have {} such blocks",
         describe_launch(kernel.name(), shape), most_cooperative_blocks(kernel, shape));
  }
  ArgumentBlock block((summary.argument_bytes / kBlockAlignment) + 1);
  for (std::size_t i = 0; i < summary.parameters.size(); ++i) {
    std::memcpy(bytes_of(block) + summary.parameters[i].offset, arguments[i], summary.parameters[i].size);
  }
  std::shared_ptr<check::Session> session = check::Session::active();
  if (session && shape.trusted && !session->checks_trusted) session.reset();
  const KernelCode& code = session ? kernel.module->checked_code(summary) : kernel.module->code_for(summary, shape);
  std::shared_ptr<profile::Session> profiler = session ? nullptr : profile::Session::active();
  if (profiler && shape.trusted && !profiler->options.library) profiler.reset();
  const KernelCode* counted = profiler ? &kernel.module->counted_code(summary) : nullptr;
  return Launch{kernel, code, shape, std::move(block), std::move(session), std::move(profiler), counted};
}

std::uint64_t most_cooperative_blocks(const CpuKernel& kernel, const LaunchShape& shape) {
  return most_resident_blocks(shape.block.count(), kernel.summary.shared_bytes + shape.shared_bytes);
}

}  // namespace anywarp::cpu
