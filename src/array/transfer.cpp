#include "array/transfer.h"

#include <algorithm>

#include "array/creation.h"
#include "array/elementwise.h"
#include "array/engine/storage.h"
#include "array/views.h"
#include "base/fail.h"
#include "base/stopwatch.h"

namespace anywarp::array {
namespace {

void copy_with_host(const Array& x, bool writes, const std::function<void(Stream&, const Memory&)>& copy) {
  Context& context = x.context();
  Timeline& timeline = context.timeline();
  const Memory memory = use(x, timeline, writes);
  if (context.times_copies) context.wait([&] { timeline.stream->synchronize(); });
  const Stopwatch stopwatch(context.counters.copy_seconds);
  context.wait([&] { copy(*timeline.stream, memory); });
}

template <typename T>
T item_as(const Array& x, DType dtype) {
  T value{};
  download(std::as_writable_bytes(std::span(&value, 1)), astype(x, dtype));
  return value;
}

}  // namespace

void upload(const Array& x, std::span<const std::byte> bytes) {
  const Array target = x.contiguous() ? x : empty(x.context(), x.shape, x.dtype);
  prepare(target, true);
  copy_with_host(target, true, [&](Stream& stream, const Memory& memory) { stream.upload(memory, bytes); });
  if (!x.contiguous()) assign(x, target);
}

void download(std::span<std::byte> bytes, const Array& x) {
  // A constant, or a small part of a pending value, is read without storing all of it.
  const bool apart = x.storage->pending() && (x.storage->inputs.empty() || x.size() < product(x.storage->shape) / 2);
  const Array source = apart ? copy(x) : as_contiguous(x);
  prepare(source, false);
  copy_with_host(source, false, [&](Stream& stream, const Memory& memory) { stream.download(bytes, memory); });
}

Array from_host(Context& context, const Shape& values) {
  Array result = empty(context, {std::ssize(values)}, DType::int64);
  upload(result, std::as_bytes(std::span(values)));
  return result;
}

Number item(const Array& x) {
  if (x.size() != 1)
    fail(ErrorKind::invalid_argument, "only an array of one element is a number, and this has the shape {}",
         describe(x.shape));
  switch (kind_of(x.dtype)) {
    case Kind::boolean:
      return item_as<std::uint8_t>(x, x.dtype) != 0;
    case Kind::unsigned_integer:
      return item_as<std::uint64_t>(x, DType::uint64);
    case Kind::signed_integer:
      return x.dtype == DType::int32 ? item_as<int>(x, x.dtype) : item_as<std::int64_t>(x, DType::int64);
    case Kind::real:
      return x.dtype == DType::float32 ? item_as<float>(x, x.dtype) : item_as<double>(x, DType::float64);
    default:
      return item_as<std::complex<double>>(x, DType::complex128);
  }
}

Array to_device(const Array& x, Context& context) {
  constexpr Size kPieceBytes = Size{16} << 20;
  if (x.storage->context == &context) return x;
  const Array source = flatten(x);
  const Array target = empty(context, source.shape, x.dtype);
  const Size piece = kPieceBytes / bytes_of(x.dtype);
  std::vector<std::byte> buffer;
  for (Size start = 0; start < x.size(); start += piece) {
    const Size count = std::min(piece, x.size() - start);
    buffer.resize(count * bytes_of(x.dtype));
    download(buffer, narrow(source, 0, start, count));
    upload(narrow(target, 0, start, count), buffer);
  }
  return reshape(target, x.shape);
}

Array allocate_shared(Context& context, const Shape& shape, DType dtype, MemoryKind kind) {
  check_shape(shape);
  return {Storage::adopt(context, context.device.allocate(std::max<Size>(1, product(shape) * bytes_of(dtype)), kind)),
          shape, dtype};
}

Array borrow(Context& context, std::uintptr_t address, Shape shape, Shape strides, DType dtype,
             std::shared_ptr<void> owner) {
  check_shape(shape);
  if (product(shape) == 0) return empty(context, shape, dtype);
  if (address == 0 || address % bytes_of(dtype) != 0) {
    fail(ErrorKind::invalid_argument, "{} elements at {:#x} are not aligned to their size; share a copy instead",
         name_of(dtype), address);
  }
  const auto [first, last] = byte_range(0, shape, strides, dtype);
  Array result(Storage::adopt(context, context.device.adopt(address + first, last - first, std::move(owner))),
               std::move(shape), dtype);
  result.storage->block->seen_by_host = context.info.platform == Platform::host;
  result.strides = std::move(strides);
  result.offset = -first / bytes_of(dtype);
  return result;
}

std::uintptr_t lend(const Array& x) {
  if (x.context().info.platform == Platform::opencl)
    fail(ErrorKind::unsupported,
         "OpenCL's memory has no addresses to share; use anywarp.opencl.to_pyopencl, or copy it");
  x.storage->expose();
  Context& context = x.context();
  Timeline& timeline = context.timeline();
  x.storage->block->seen_by_host = context.info.platform == Platform::host;
  const Memory memory = use(x, timeline, true);
  context.wait([&] { timeline.finish_for_host(); });
  return context.device.platform_address(memory);
}

}  // namespace anywarp::array
