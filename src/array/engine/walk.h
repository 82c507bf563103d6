/// Turns a program into a kernel and launches it. A walk, from kernels/, says how threads go through the positions.
/// Sizes, strides and constants are arguments, so the kernel depends only on the program's structure.
#pragma once

#include <array>
#include <string>

#include "array/engine/program.h"

namespace anywarp::array {

struct Walk {
  std::string_view file;  ///< In kernels/, without its ending.
  int items = 1;          ///< These two are the walk's `kItems` and `AW_VARIANT`.
  int variant = 0;
  Op combine = Op::add;  ///< For walks that reduce or scan.
  Number identity;
  Dim3 grid;
  std::uint32_t threads = 256;
  std::size_t shared_bytes = 0;
  std::array<Size, 4> settings{};
  const Array* scratch = nullptr;
};

/// The first of `program.results` is the walk's `value`, and the second, if there is one, its `place` in `out`.
void launch(Timeline& timeline, const Program& program, const Walk& walk, const Array& out);

/// A grid with `across` blocks along x, and at least `rows` along y and z together.
Dim3 grid_of(Size across, Size rows = 1);

/// Launches a library kernel whose one parameter is a struct of 64-bit words.
void launch_with_words(Timeline& timeline, const Kernel& kernel, Dim3 grid, std::uint32_t threads,
                       std::vector<std::uint64_t> words);

/// Whether offsets need 64 bits.
bool is_wide(const Program& program);

/// Strides of 0 and 1 are part of a kernel's source, and the others are arguments.
constexpr bool is_argument(Size stride) { return stride != 0 && stride != 1; }

/// The CUDA C++ of a program with a walk.
std::string print(const Program& program, const Walk& walk);

}  // namespace anywarp::array
