/// Launches the kernels of kernels/. Like the array layer, nothing in this folder locks.
#pragma once

#include <bit>
#include <initializer_list>
#include <span>
#include <string>

#include "array/array.h"

namespace anywarp::sparse {

using namespace anywarp::array;

/// Marks an argument that the kernel writes to.
struct Out {
  const Array& array;
};

/// One argument. Every parameter of these kernels has 64 bits, and arrays are contiguous.
struct Word {
  Word() = default;
  Word(const Array& array) : array(&array) {}
  Word(const OptionalArray& array) : array(array ? &*array : nullptr) {}
  Word(Out out) : array(&out.array), writes(true) {}
  Word(std::integral auto number) : bits(static_cast<std::uint64_t>(number)) {}
  Word(double number) : bits(std::bit_cast<std::uint64_t>(number)) {}

  const Array* array = nullptr;
  bool writes = false;
  std::uint64_t bits = 0;
};

using Words = std::initializer_list<Word>;

/// A kernel over items has no more blocks than this, and so leaves no more partial sums.
constexpr Size kMostBlocks = 16384;

/// The kernels of one file, for one pair of types.
class Kernels {
 public:
  Kernels(Context& context, std::string_view file, DType value, DType index = DType::int32);

  /// The kernel takes its block's size as it comes: a device without warps gets no more than 256 threads.
  void run(const char* name, Size blocks, std::uint32_t threads, Words first, Words second = {},
           Words third = {}) const;
  /// For a kernel that starts with `SPREAD`, over `count` items of 2^`group_bits` lanes each. Returns its blocks.
  Size spread(const char* name, Size count, int group_bits, Words first, Words second = {},  // NOLINT(*-nodiscard)
              Words third = {}) const;
  Size each(const char* name, Size count, Words words) const {
    return spread(name, count, 0, words);
  }  // NOLINT(*-nodiscard)

  /// The same, for a kernel that only streams through vectors, and so suits vector lanes too.
  Size stream(const char* name, Size count, Words first, Words second = {}) const;  // NOLINT(*-nodiscard)

  /// Whether lanes share rows, as on a GPU. Otherwise a block is one thread, since a processor's gathers are slower
  /// than its plain loops. Under the checker the CPU works as a GPU does.
  [[nodiscard]] bool has_groups() const { return has_groups_; }

 private:
  void launch(const char* name, Size blocks, std::uint32_t threads, std::initializer_list<Words> parts) const;

  Size share_out(const char* name, Size count, Size turn, std::uint32_t threads, Words first, Words second,
                 Words third) const;

  Context* context_;
  bool has_groups_;
  std::string source_;
};

/// The type in which kernels compute with `dtype`: narrow integers and bools become int64.
DType working_type(DType dtype);
/// `dtype` in double precision.
inline DType wide_type(DType dtype) { return is_complex(dtype) ? DType::complex128 : DType::float64; }
/// The distance from 1 to the next number.
inline double epsilon_of(DType dtype) { return real_of(dtype) == DType::float32 ? 0x1p-23 : 0x1p-52; }

}  // namespace anywarp::sparse
