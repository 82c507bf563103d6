#pragma once

#include <map>
#include <span>

#include "module/typed_module.h"

namespace anywarp::array {

struct PointerArgument {
  const Array* array;
  std::uint64_t* word;  ///< Where its address lies among the launch's arguments.
  bool writes;
};

/// A launch whose arguments are ready, and whose arrays have been prepared.
struct ReadyLaunch {
  const TypedKernel& kernel;
  Timeline& timeline;
  const LaunchShape& shape;
  void** arguments;
  std::span<const PointerArgument> pointers;
};

/// The launch of another device, which is idle, on the CPU device with copies of its arrays and variables.
class Replay {
 public:
  explicit Replay(const ReadyLaunch& launch);

  [[nodiscard]] const Buffer& copy_of(const Array& array) const {
    return *mirrors_.at(array.storage.get()).copy.buffer;
  }
  /// Waits for it, and throws its fault.
  void run();
  /// Gives the other device what it may have written.
  void copy_back();

 private:
  struct Mirror {
    Memory original, copy;
    bool written = false;
  };

  [[nodiscard]] std::span<std::byte> bytes_of_copy(const Mirror& mirror) const;

  const ReadyLaunch& launch_;
  Context& cpu_;
  TypedKernel twin_;
  std::map<const void*, Mirror> mirrors_;
};

/// Finishes the work of every device that is not lost.
void finish_all();

}  // namespace anywarp::array
