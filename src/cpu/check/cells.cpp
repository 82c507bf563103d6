#include "cpu/check/cells.h"

#include "anywarp/error.h"
#include "base/platform/faults.h"
#include "cpu/runtime/grid_run.h"

namespace anywarp::cpu::check {

void Cells::cover(std::size_t bytes) {
  bytes_ = bytes;
  chunks_.resize((bytes / kChunkBytes) + 1);
}

Cell* Cells::take(std::size_t count) {
  constexpr std::size_t kLeastForSlabs = std::size_t{512} << 10;
  constexpr std::size_t kLargestSlab = std::size_t{64} << 20;
  if (bytes_ < kLeastForSlabs) return pieces_.emplace_back(count).data();
  if (rest_.size() < count) {
    const std::size_t bytes =
        slabs_.empty() ? platform::kHugePageBytes : std::min(2 * slabs_.back().size(), kLargestSlab);
    if (bytes == kLargestSlab && platform::available_memory() < 4 * kLargestSlab) return nullptr;
    rest_ = {reinterpret_cast<Cell*>(slabs_.emplace_back(bytes, platform::Pages::Use::dense).data()),
             bytes / sizeof(Cell)};
  }
  return std::exchange(rest_, rest_.subspan(count)).data();
}

void Cells::refine(std::size_t number, unsigned shift) {
  const std::size_t count = ((std::min(kChunkBytes, bytes_ - (number * kChunkBytes)) - 1) >> shift) + 1;
  Cell* cells = nullptr;
  try {
    cells = take(count);
  } catch (const std::exception&) {
    cells = nullptr;
  }
  if (!cells) {
    running.run->fail(
        ErrorKind::out_of_memory,
        "could not be checked to its end: the checker needs 24 bytes for each element touched, and memory has run out");
    platform::abandon_guarded();
  }
  Chunk& chunk = chunks_[number];
  for (std::size_t i = 0; chunk.marked != 0 && i < count; ++i) cells[i] = chunk.cells()[i >> (chunk.shift() - shift)];
  chunk.marked = reinterpret_cast<std::uintptr_t>(cells) + shift + 1;
}

}  // namespace anywarp::cpu::check
