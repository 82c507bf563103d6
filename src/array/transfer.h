/// Moving arrays between the host and devices, and sharing their memory with other libraries.
#pragma once

#include <span>

#include "anywarp/device.h"
#include "array/array.h"

namespace anywarp::array {

/// `bytes` are the elements of `x` in C order. Both return when the host's part is over.
void upload(const Array& x, std::span<const std::byte> bytes);
void download(std::span<std::byte> bytes, const Array& x);
Array from_host(Context& context, const Shape& values);

/// The one element of `x`.
Number item(const Array& x);

/// `x` itself if it is there.
Array to_device(const Array& x, Context& context);

/// In pinned or managed memory, which the host reaches too.
Array allocate_shared(Context& context, const Shape& shape, DType dtype, MemoryKind kind);

/// Another library's memory, which `owner` keeps alive. `address` is the first element's.
Array borrow(Context& context, std::uintptr_t address, Shape shape, Shape strides, DType dtype,
             std::shared_ptr<void> owner);

/// The address of the first element, for another library to read and write from now on, after the work that the
/// current stream has so far.
std::uintptr_t lend(const Array& x);

}  // namespace anywarp::array
