#pragma once

#include <llvm/IR/Function.h>

#include "anywarp/device.h"

namespace anywarp::cpu {

/// How a block's threads are dealt to vector lanes. In this folder a "warp" is the threads of one vector.
///
/// Lanes follow the threads' order. A warp falls into equal segments, each within one row of the block, so that
/// `threadIdx.x` counts up through a segment while y and z stay the same.
struct Geometry {
  Dim3 block;
  unsigned lanes;    ///< 32 if the kernel can tell, and otherwise what suits the processor.
  unsigned row;      ///< `block.x`, padded with idle lanes if the kernel cannot tell.
  unsigned segment;  ///< A power of two that divides `lanes`.
  bool rows_align;   ///< False if rows are too odd for segments; then nothing is known of `threadIdx`.

  static Geometry choose(const llvm::Function& thread, Dim3 block);

  [[nodiscard]] unsigned segments() const { return lanes / segment; }
  [[nodiscard]] unsigned slots() const { return row * block.y * block.z; }
  [[nodiscard]] unsigned warps() const { return (slots() + lanes - 1) / lanes; }
  [[nodiscard]] bool has_idle_lanes() const { return row != block.x || slots() % lanes != 0; }
};

/// What a kernel does, as far as that limits the order of its warps and blocks.
struct Traits {
  bool uses_shared = false;
  bool uses_dynamic_shared = false;
  bool shows_order = false;  ///< Atomics, volatile accesses or calls of the runtime.

  static Traits of(const llvm::Function& thread);
};

}  // namespace anywarp::cpu
