#pragma once

#include <memory_resource>
#include <span>

#include "module/typed_module.h"

namespace anywarp::array {

/// One launch of a user's kernel. Each argument, given in order, is converted or refused: none is misread.
class Call {
 public:
  /// Throws unless the kernel takes `count` arguments.
  Call(const TypedKernel& kernel, std::size_t count);

  /// The type of the argument that comes next.
  [[nodiscard]] const KernelType& next() const { return kernel_.signature[places_.size()]; }
  /// Throws "saxpy: argument 2 (`const float*`) got ...".
  [[noreturn]] void refuse(std::string_view got, ErrorKind kind = ErrorKind::wrong_type) const;

  /// One number, or one for each lane of a vector type.
  void add_numbers(std::span<const Number> numbers);
  /// A struct, whose fields are aligned to at most `alignment`.
  void add_bytes(std::span<const std::byte> bytes, std::size_t alignment);
  /// `record_bytes` is the size of a struct, if `x` holds the bytes of an array of them.
  void add_array(const Array& x, std::size_t record_bytes = 0);
  void add_null();
  /// For a parameter that is known to be a pointer or a 64-bit integer.
  void add_word(std::uint64_t word);

  /// Settles what is pending, and launches.
  void launch(Timeline& timeline, const LaunchShape& shape);

 private:
  struct Pointer {
    const Array* array;
    std::size_t place;
    bool writes;
  };

  std::byte* reserve();

  const TypedKernel& kernel_;
  std::array<std::byte, 1024> room_;  ///< Spares a usual launch every allocation.
  std::pmr::monotonic_buffer_resource memory_{room_.data(), room_.size()};
  std::pmr::vector<std::uint64_t> words_{&memory_};
  std::pmr::vector<std::size_t> places_{&memory_};
  std::pmr::vector<Pointer> pointers_{&memory_};  ///< The caller keeps the arrays until the launch.
};

}  // namespace anywarp::array
