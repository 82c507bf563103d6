#pragma once

#include <string_view>
#include <vector>

#include "cpu/check/cells.h"
#include "cpu/check/defined_bits.h"
#include "cpu/check/sites.h"
#include "cpu/runtime/heap.h"

namespace anywarp::cpu::check {

enum class Space : std::uint8_t { global, shared, dynamic_shared, local, literal };

/// An allocation or a variable, as far as bounds and messages go.
struct Region {
  std::uintptr_t begin = 0;
  std::size_t size = 0;
  Space space = Space::global;
  std::string_view name;
  Heap::Kind kind = Heap::Kind::device;
  int device = kNoDevice;
  bool freed = false;
  const HostSite *allocated_at = nullptr, *freed_at = nullptr;

  /// A pointer to the end still belongs to it.
  [[nodiscard]] bool owns(std::uintptr_t pointer) const { return pointer - begin <= size; }
  [[nodiscard]] bool holds(std::uintptr_t address, std::size_t bytes) const {
    return bytes <= size && address - begin <= size - bytes;
  }
};

/// A copy, a fill or a release that a stream has made. It is remembered as a range, not in cells.
struct Transfer {
  std::size_t begin, end;
  Stamp time;
  bool writes;
};

/// Memory that several threads can reach.
struct Object : Region {
  explicit Object(const Region& region) : Region(region) {}

  /// Gives each byte a bit, if it has none yet.
  void track_bytes(bool all_defined);
  void forget_bytes();
  /// Counts as defined what no longer holds `kUnwrittenWord`, in and around these bytes.
  void notice_unseen_writes(std::size_t offset, std::size_t bytes) const;
  /// Puts that word's bytes where `undefined` has bits, from `offset` on.
  void poison(std::size_t offset, std::uint64_t undefined) const;

  Stamp floor = 0;  ///< Accesses from before this are no concern of the running threads.
  DefinedBits defined;
  Cells cells;
  std::vector<Transfer> transfers;  ///< By time.
  bool size_is_rounded = false;     ///< It is from before the checker, and may be a pool's block.

 private:
  std::vector<std::uint8_t> bits_;
};

}  // namespace anywarp::cpu::check
