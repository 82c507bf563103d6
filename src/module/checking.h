/// The checker, for launches from modules. It runs on the CPU device, which replays the launches of any other.
#pragma once

#include <functional>
#include <span>

#include "check/checker.h"
#include "module/typed_module.h"

namespace anywarp::array {

/// Each of these first finishes all work, on every device. `running_checker` is null but between them.
void start_checking();
void stop_checking();
Checker* running_checker();

struct PointerArgument {
  const Array* array;
  std::uint64_t* word;  ///< Where its address lies among the launch's arguments.
  bool writes;
};

/// Launches under the checker, and waits. The arrays have been prepared.
///
/// On another device the launch is first replayed with copies. If it might fault or hang there, it is left out, and the
/// arrays get the replay's results. Throws `unsupported` if the kernel follows a pointer that it finds in memory.
void launch_checked(const TypedKernel& kernel, Timeline& timeline, const LaunchShape& shape, void** arguments,
                    std::span<const PointerArgument> pointers);

}  // namespace anywarp::array
