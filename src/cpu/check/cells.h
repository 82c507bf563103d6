#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <list>
#include <span>
#include <vector>

#include "base/platform/pages.h"
#include "cpu/check/stamp.h"

namespace anywarp::cpu::check {

/// What is remembered of the accesses to one element.
struct Cell {
  Stamp write;                  ///< The last plain one.
  std::array<Stamp, 2> others;  ///< Of those since, the two that a later access is least likely to come after.
};

/// The cells of one object. They are made chunk by chunk as it is touched, as wide as the narrowest access to the
/// chunk.
class Cells {
 public:
  static constexpr std::size_t kChunkBytes = 1024;

  /// Must come before any other call.
  void cover(std::size_t bytes);

  /// The cell of exactly these bytes, if there is one yet. `bytes` is a power of two.
  [[nodiscard]] Cell* exactly(std::size_t offset, std::size_t bytes) const {
    const Chunk chunk = chunks_[offset / kChunkBytes];
    const unsigned shift = std::countr_zero(bytes);
    return chunk.marked % 8 == shift + 1 && offset % bytes == 0 ? chunk.cells() + (offset % kChunkBytes >> shift)
                                                                : nullptr;
  }

  /// Calls `visit` with each cell of a range, and its offset. With `makes`, first makes cells that fit the range.
  /// Stops the running kernel if there is no memory for them.
  template <typename Visit>
  void for_each(std::size_t offset, std::size_t bytes, bool makes, Visit visit) {
    for (const std::size_t end = chunks_.empty() ? 0 : offset + bytes; offset < end;) {
      const std::size_t start = offset - (offset % kChunkBytes);
      const std::size_t stop = std::min(end, start + kChunkBytes);
      const Chunk& chunk = chunks_[offset / kChunkBytes];
      const unsigned shift = std::countr_zero(offset | stop | 16);
      if (makes && (chunk.marked == 0 || chunk.shift() > shift)) refine(offset / kChunkBytes, shift);
      for (; chunk.marked != 0 && offset < stop; offset = ((offset >> chunk.shift()) + 1) << chunk.shift()) {
        visit(chunk.cells()[(offset - start) >> chunk.shift()], offset);
      }
      offset = stop;
    }
  }

 private:
  struct Chunk {
    std::uintptr_t marked = 0;  ///< The cells' address, plus one more than the logarithm of their width.

    [[nodiscard]] Cell* cells() const { return reinterpret_cast<Cell*>(marked & ~std::uintptr_t{7}); }
    [[nodiscard]] unsigned shift() const { return (marked % 8) - 1; }
  };

  void refine(std::size_t number, unsigned shift);
  Cell* take(std::size_t count);

  std::size_t bytes_ = 0;
  std::vector<Chunk> chunks_;
  std::list<std::vector<Cell>> pieces_;  ///< For a small object.
  std::vector<platform::Pages> slabs_;   ///< For a large one.
  std::span<Cell> rest_;
};

}  // namespace anywarp::cpu::check
