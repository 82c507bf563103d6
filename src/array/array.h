/// Arrays on a device, with NumPy's semantics.
///
/// Nothing in this folder locks. Its caller holds one lock over all of it, which `Context::set_waiter` lets it give up
/// while a thread waits for a device.
#pragma once

#include <memory>
#include <utility>

#include "array/dtype.h"
#include "array/shape.h"

namespace anywarp::array {

class Context;
class Storage;

/// A view of a storage. Copies share the elements.
struct Array {
  Array() = default;
  /// All of `whole`, in C order.
  Array(std::shared_ptr<Storage> whole, Shape extents, DType type);
  /// A weak scalar: it is on no device, and takes its width from the other operands.
  Array(const Number& number);
  template <typename T>
    requires std::is_arithmetic_v<T>
  Array(T number) : Array(Number(number)) {}

  [[nodiscard]] Size rank() const { return std::ssize(shape); }
  [[nodiscard]] Size size() const { return product(shape); }
  [[nodiscard]] Size bytes() const { return size() * bytes_of(dtype); }
  /// A negative axis counts from the end. Throws if there is none.
  [[nodiscard]] Size extent(Size axis) const { return shape[resolve_axis(axis, rank())]; }
  [[nodiscard]] bool contiguous() const;
  /// The first byte of the storage that it reaches, and the one after the last.
  [[nodiscard]] std::pair<Size, Size> byte_range() const;
  /// The current one, for a scalar that is on no device.
  [[nodiscard]] Context& context() const;

  std::shared_ptr<Storage> storage;
  Shape shape, strides;
  Size offset = 0;
  DType dtype = DType::float64;
  bool weak = false;
  bool read_only = false;
};

using Arrays = std::vector<Array>;
using OptionalArray = std::optional<Array>;
using OptionalDType = std::optional<DType>;

/// The bytes that elements of this layout reach, as `Array::byte_range`.
std::pair<Size, Size> byte_range(Size offset, const Shape& shape, const Shape& strides, DType dtype);

}  // namespace anywarp::array
