/// One execution of a launch, and what its threads reach it by.
#pragma once

#include <array>
#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "base/platform/pages.h"
#include "cpu/runtime/loaded_module.h"

namespace anywarp::cpu {

/// A launch from device code.
struct ChildLaunch {
  std::string symbol, arguments;
  LaunchShape shape;
};

/// Shared by all workers of the execution.
struct GridRun {
  const KernelCode& code;
  const LaunchShape& shape;
  const std::byte* arguments;
  std::size_t argument_bytes, static_shared_bytes;
  int device;

  std::atomic<bool> aborted = false;
  std::array<std::uint32_t, 2> grid_barrier{};

  /// Keeps the first fault, and stops blocks from starting. `what` follows "the kernel ... ".
  void fail(ErrorKind kind, const std::string& what);
  void print(std::uint64_t block, const std::string& text);
  /// Hands what was printed to the machine, in the order of the blocks.
  void flush_output();

  std::mutex mutex;
  std::optional<Error> fault;
  std::map<std::uint64_t, std::string> output;  ///< By block.
  std::size_t output_bytes = 0;
  std::vector<ChildLaunch> children;
};

/// The memory of a block that is running: shared memory, and stacks for its fibers.
class BlockMemory {
 public:
  /// This system thread's. It is kept between launches, since fresh pages would cost more than a small kernel.
  static BlockMemory& own();

  /// The context of this run's block number `block`, at thread 0.
  Context context(const GridRun& run, std::uint64_t block);
  /// Stays valid until more is asked for.
  std::byte* stacks(std::size_t bytes);

 private:
  /// With room for the checker's gaps between variables.
  platform::Pages shared_{kSharedLimit + (2 * kSharedMargin), platform::Pages::Use::sparse};
  platform::Pages stacks_;
};

/// Poisons the shared memory that `context` points to.
void poison_shared_memory(const GridRun& run, const Context& context);

/// A block that can give way to others while its threads poll.
class ResidentBlock {
 public:
  enum class Progress : std::uint8_t { finished, some, none };
  virtual ~ResidentBlock() = default;
  virtual void start(std::uint64_t block) = 0;
  virtual Progress advance() = 0;
};

/// What runs on this system thread.
struct Running {
  GridRun* run = nullptr;
  Context* context = nullptr;
  ResidentBlock* block = nullptr;
};
extern constinit thread_local Running running;

/// Room on a fiber's stack for the runtime's own functions.
constexpr std::size_t kStackReserve = std::size_t{64} << 10;

}  // namespace anywarp::cpu
