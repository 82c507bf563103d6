#include "module/call.h"

#include <cfloat>
#include <cmath>

#include "array/engine/storage.h"
#include "base/fail.h"
#include "base/text.h"
#include "module/checking.h"
#include "module/profiling.h"

namespace anywarp::array {
namespace {

std::string_view article(DType dtype) { return kind_of(dtype) == Kind::signed_integer ? "an" : "a"; }

bool suits(const KernelType& type, DType given) {
  if (!type.dtype || given == type.dtype) return true;
  if (type.any_sign) return is_integer(given) && bytes_of(given) == bytes_of(*type.dtype);
  return type.extents == Shape{2} && is_complex(given) && real_of(given) == type.dtype;
}

/// Whether a kernel that reads `given` as its own type can mean to.
bool has_same_bits(const KernelType& type, DType given) {
  if (!type.dtype || bytes_of(*type.dtype) == 1 || given == DType::uint8) return true;
  if (is_inexact(given)) return real_of(given) == real_of(*type.dtype);
  return is_integer(*type.dtype) && bytes_of(given) == bytes_of(*type.dtype);
}

bool in_range(const KernelType& type, DType dtype, const Number& number) {
  if (dtype == DType::boolean) return number.whole == 0 || number.whole == 1;
  if (is_integer(dtype)) return number.fits(dtype) || (type.any_sign && number.whole >> (8 * bytes_of(dtype)) == 0);
  const double most = dtype == DType::float16 ? 65520 : real_of(dtype) == DType::float32 ? 0x1.ffffffp127 : HUGE_VAL;
  const auto fits = [&](double part) { return !std::isfinite(part) || std::abs(part) < most; };
  return fits(number.value.real()) && fits(number.value.imag());
}

}  // namespace

Call::Call(const TypedKernel& kernel, std::size_t count) : kernel_(kernel) {
  if (count != kernel.signature.size()) {
    std::vector<std::string> types;
    for (const KernelType& type : kernel.signature) types.push_back(type.spelling);
    fail(ErrorKind::wrong_type, "{}({}): takes {} argument{}, and got {}", kernel.name, join(types, ", "), types.size(),
         types.size() == 1 ? "" : "s", count);
  }
  words_.reserve(2 * count);
  places_.reserve(count);
  pointers_.reserve(count);
}

void Call::refuse(std::string_view got, ErrorKind kind) const {
  const std::size_t position = next().position > 0 ? next().position : places_.size() + 1;
  fail(kind, "{}: argument {} (`{}`) got {}", kernel_.name, position, next().spelling, got);
}

std::byte* Call::reserve() {
  const std::size_t start = words_.size();
  words_.resize(start + ((next().size + 7) / 8));
  places_.push_back(start);
  return reinterpret_cast<std::byte*>(words_.data() + start);
}

void Call::add_numbers(std::span<const Number> numbers) {
  const KernelType& type = next();
  if (type.is_pointer) refuse("a number; it takes an array, or None");
  if (!type.dtype) refuse("a number; it takes a NumPy record, a ctypes structure or bytes");
  const DType dtype = *type.dtype;
  if (type.extents == Shape{2} && numbers.size() == 1 && numbers[0].kind == Kind::complex) {
    add_numbers(std::to_array<Number>({numbers[0].value.real(), numbers[0].value.imag()}));
    return;
  }
  if (std::ssize(numbers) != product(type.extents))
    refuse(fmt::format("{} numbers; it takes {}", numbers.size(), product(type.extents)));
  for (const Number& number : numbers) {
    if (number.kind > std::max(kind_of(dtype), Kind::signed_integer)) {
      refuse(fmt::format("the {} {}", number.kind == Kind::real ? "float" : "complex number", number.text()));
    }
    if (!in_range(type, dtype, number))
      refuse(fmt::format("{}, which is out of its range", number.text()), ErrorKind::overflow);
  }
  std::byte* place = reserve();
  for (const Number& number : numbers) {
    std::memcpy(place, number.bytes_as(dtype).data(), bytes_of(dtype));
    place += bytes_of(dtype);
  }
}

void Call::add_bytes(std::span<const std::byte> bytes, std::size_t alignment) {
  const KernelType& type = next();
  if (type.is_pointer || (type.dtype && type.extents.empty()))
    refuse(type.is_pointer ? "a struct; it takes an array" : "a struct; it takes a number");
  if (bytes.size() != type.size || alignment > type.alignment) {
    refuse(fmt::format(
        "{} bytes aligned to {}; it takes {} aligned to {}. For a C struct's padding, make the dtype with align=True",
        bytes.size(), alignment, type.size, type.alignment));
  }
  std::memcpy(reserve(), bytes.data(), bytes.size());
}

void Call::add_array(const Array& x, std::size_t record_bytes) {
  const KernelType& type = next();
  if (!type.is_pointer) refuse("an array; it takes a value");
  if (&x.context() != &kernel_.module->context) {
    refuse(fmt::format("an array on {}; the module is on {}", x.context().info.id, kernel_.module->context.info.id),
           ErrorKind::invalid_argument);
  }
  if (record_bytes != 0 && type.target_size != 0 &&
      (record_bytes != type.target_size || (type.dtype && type.extents.empty()))) {
    refuse(fmt::format("an array of {}-byte structs; its elements have {} bytes", record_bytes, type.target_size));
  }
  if (record_bytes == 0 && !(kernel_.lenient ? has_same_bits : suits)(type, x.dtype)) {
    refuse(fmt::format("{} {} array; convert it with x.astype(aw.{})", article(x.dtype), name_of(x.dtype),
                       name_of(type.dtype.value_or(x.dtype))));
  }
  if (!kernel_.lenient && !x.contiguous())
    refuse("a transposed or strided view, which it would misread; pass aw.ascontiguousarray(x)",
           ErrorKind::invalid_argument);
  if (x.read_only && !type.is_const)
    refuse("a read-only array; make the pointer const, or pass a copy", ErrorKind::invalid_argument);
  if (!kernel_.lenient && type.target_size != 0 && x.bytes() % static_cast<Size>(type.target_size) != 0) {
    refuse(fmt::format("{} bytes, which are no whole number of its {}-byte elements", x.bytes(), type.target_size),
           ErrorKind::invalid_argument);
  }
  const std::uintptr_t start =
      (x.storage->pending() ? 0 : address_of(x.storage->block->memory)) + (x.offset * bytes_of(x.dtype));
  if (x.size() > 0 && start % type.target_alignment != 0) {
    refuse(fmt::format("a view that is not aligned to {} bytes; pass a copy", type.target_alignment),
           ErrorKind::invalid_argument);
  }
  pointers_.push_back({&x, words_.size(), !type.is_const});
  reserve();
}

void Call::add_null() {
  if (!next().is_pointer) refuse("None");
  reserve();
}

void Call::add_word(std::uint64_t word) {
  places_.push_back(words_.size());
  words_.push_back(word);
}

void Call::launch(Timeline& timeline, const LaunchShape& shape) {
  Context& context = kernel_.module->context;
  if (&timeline.context != &context) {
    fail(ErrorKind::invalid_argument, "{}: the stream is on {}, and the module on {}", kernel_.name,
         timeline.context.info.id, context.info.id);
  }
  context.settle();
  for (const Pointer& pointer : pointers_) prepare(*pointer.array, pointer.writes);
  for (const Pointer& pointer : pointers_)
    words_[pointer.place] = address_of(use(*pointer.array, timeline, pointer.writes));
  for (const auto& [name, variable] : kernel_.module->variables) use(variable, timeline, true);
  std::pmr::vector<void*> arguments(places_.size(), &memory_);
  for (std::size_t i = 0; i < places_.size(); ++i) arguments[i] = &words_[places_[i]];
  if (Pool::check || is_profiling()) [[unlikely]] {
    std::vector<PointerArgument> pointers;
    pointers.reserve(pointers_.size());
    for (const Pointer& pointer : pointers_)
      pointers.push_back({pointer.array, &words_[pointer.place], pointer.writes});
    (Pool::check ? launch_checked : launch_profiled)({kernel_, timeline, shape, arguments.data(), pointers});
  } else {
    timeline.stream->launch_unchecked(*kernel_.kernel, shape, arguments.data());
  }
  ++context.counters.launches;
  if (timeline.host_waits()) context.wait([&] { timeline.finish_for_host(); });
}

}  // namespace anywarp::array
