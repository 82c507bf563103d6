#include "sparse/krylov/iteration.h"

#include "array/creation.h"
#include "array/elementwise.h"
#include "array/statistics.h"
#include "array/transfer.h"
#include "array/views.h"

namespace anywarp::sparse {
namespace {

/// Room for any method's `State`.
struct AnyState {
  Progress progress;
  std::array<double, 24> scalars;
};

}  // namespace

Iteration::Iteration(std::string_view file, Operator& a, Operator* preconditioner, const Array& x, Size sums)
    : a(a),
      preconditioner(preconditioner),
      x(x),
      r(vector()),
      kernels_(a.context, file, x.dtype, a.rows() ? a.rows()->matrix.pattern->index() : DType::int32),
      state_(empty(a.context, {sizeof(AnyState)}, DType::uint8)),
      sums_(empty(a.context, {sums * std::min(kMostBlocks, a.size)}, wide_type(x.dtype))) {
  if (a.team) assign(sums_, 0);
}

Array Iteration::vector() const { return empty(a.context, x.shape, x.dtype); }

double Iteration::find_residual(const Array& b) {
  if (a.rows()) {
    a.rows()->multiply_and_add(x, b, true, r);
  } else {
    a.apply(x, r);
    assign(r, b - r);
  }
  return a.norm_of(r);
}

void Iteration::start(double residual, double target) {
  const AnyState state{{.target = target, .first = residual}};
  upload(state_, std::as_bytes(std::span(&state, 1)));
  reset();
}

Progress Iteration::look() {
  AnyState state{};
  download(std::as_writable_bytes(std::span(&state, 1)), state_);
  return state.progress;
}

Size Iteration::sweep(const char* name, Words words) {
  return kernels_.stream(name, a.size, {Out{state_}, Out{sums_}}, words);
}

Size Iteration::sweep(const Rows& rows, const char* name, const Array& from, Words words) {
  return rows.run(kernels_, name, from, {Out{state_}, Out{sums_}}, words);
}

Size Iteration::dot(const Array& u, const Array& y, bool both) { return sweep("dot", {u, both, y}); }

Size Iteration::multiply_and_dot(const Array& from, const Array& y, const Array& u, bool both) {
  if (a.rows()) return sweep(*a.rows(), "multiply_and_dot", from, {u, both, Out{y}});
  a.apply(from, y);
  return dot(u, y, both);
}

void Iteration::share_sums(Size count, Size blocks) {
  std::vector<double> numbers(count * (is_complex(sums_.dtype) ? 2 : 1));
  download(std::as_writable_bytes(std::span(numbers)),
           sum(reshape(narrow(sums_, 0, 0, count * blocks), {count, blocks}), Shape{1}));
  if (a.team) a.team->reduce(numbers, false);
  upload(narrow(sums_, 0, 0, count), std::as_bytes(std::span(numbers)));
}

void Iteration::decide(const char* name, Size blocks, Words words, Size copies) {
  if (a.team && blocks > 0) share_sums(std::max<Size>(2, copies), std::exchange(blocks, 1));
  const std::uint32_t threads = !kernels_.has_groups() ? 1 : blocks > 2048 ? 1024 : 256;
  kernels_.run(name, copies, threads, {blocks, Out{state_}, sums_}, words);
}

const Array& Iteration::preconditioned(const Array& from, const Array& to) {
  if (preconditioner) preconditioner->apply(from, to);
  return preconditioner ? to : from;  // NOLINT(bugprone-return-const-ref-from-parameter): both are members
}

}  // namespace anywarp::sparse
