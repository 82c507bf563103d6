#include <algorithm>
#include <list>

#include "array/creation.h"
#include "array/elementwise.h"
#include "array/nvidia/library.h"

namespace anywarp::array::nvidia {
namespace {

Api& api() {
  static Api& loaded = *new Api("cufft", 1);
  return loaded;
}

struct Plan {
  Context* context;
  Shape key;
  int handle = 0;
  std::size_t work_bytes = 0;
};

/// Planning takes longer than most transforms, so the latest plans are kept. Their work areas come from the pool.
const Plan& plan_for(Context& context, Shape lengths, int type, Size batch) {
  constexpr std::size_t kMostPlans = 32;
  static auto& plans = *new std::list<Plan>;
  Plan plan{&context, lengths};
  plan.key.insert(plan.key.end(), {type, batch});
  const auto known = std::ranges::find_if(
      plans, [&](const Plan& other) { return other.context == &context && other.key == plan.key; });
  if (known != plans.end()) {
    plans.splice(plans.begin(), plans, known);
    return plans.front();
  }
  if (plans.size() == kMostPlans) {
    plans.back().context->device.synchronize();
    api().call(*plans.back().context, "cufftDestroy", plans.back().handle);
    plans.pop_back();
  }
  api().call(context, "cufftCreate", &plan.handle);
  api().call(context, "cufftSetAutoAllocation", plan.handle, 0);
  api().call(context, "cufftMakePlanMany64", plan.handle, static_cast<int>(lengths.size()), lengths.data(), nullptr,
             Size{1}, Size{0}, nullptr, Size{1}, Size{0}, type, batch, &plan.work_bytes);
  return plans.emplace_front(std::move(plan));
}

}  // namespace

Array Library::fft(const Array& x, const Shape& lengths, Transform transform) {
  Context& context = x.context();
  const DType complex = promote(x.dtype, DType::complex64);
  const bool from_real = transform == Transform::from_real;
  const bool to_real = transform == Transform::to_real;
  if (product(lengths) == 1) return copy(astype(x, to_real ? real_of(complex) : complex));
  Array in = x.offset == 0 ? as_contiguous(x) : copy(x);
  if (to_real) {  // cuFFT overwrites this input, and does not ignore the imaginary parts that must be zero.
    const Array doubled = iota_along(x, -1) * 2;
    in = where(equal(doubled, 0) | equal(doubled, lengths[0]), apply(Op::real, {x}), x);
  }
  Shape shape = x.shape;
  shape.back() = from_real ? (lengths.back() / 2) + 1 : lengths.back();
  Array out = empty(context, shape, to_real ? real_of(complex) : complex);

  const bool wide = complex == DType::complex128;
  const int type = (from_real ? 0x2a : to_real ? 0x2c : 0x29) + (wide ? 0x40 : 0);
  const Plan& plan = plan_for(context, lengths, type, product({shape.begin(), shape.end() - std::ssize(lengths)}));
  const Array work = empty(context, {static_cast<Size>(plan.work_bytes)}, DType::uint8);
  api().call(context, "cufftSetWorkArea", plan.handle, pointer(work, true));
  api().call(context, "cufftSetStream", plan.handle, current_stream(context));
  api().call(context, "cufftXtExec", plan.handle, pointer(in, to_real), pointer(out, true),
             from_real || transform == Transform::forward ? -1 : 1);
  return out;
}

}  // namespace anywarp::array::nvidia
