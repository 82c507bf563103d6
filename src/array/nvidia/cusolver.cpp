#include <algorithm>
#include <tuple>

#include "array/creation.h"
#include "array/elementwise.h"
#include "array/nvidia/library.h"
#include "array/statistics.h"
#include "array/transfer.h"
#include "array/views.h"

namespace anywarp::array::nvidia {
namespace {

constexpr int kLower = 0;

Api& api() {
  static Api& loaded = *new Api("cusolver", 1);
  return loaded;
}

/// One factorisation of each matrix in a stack.
class Job {
 public:
  explicit Job(const Array& a)
      : context(a.context()),
        rows(a.extent(-2)),
        columns(a.extent(-1)),
        count(a.size() / rows / columns),
        type(type_code(a.dtype)),
        matrices(own(a)),
        stack_(a.shape.begin(), a.shape.end() - 2),
        statuses_(full(context, {count}, 0, DType::int32)),
        handle_(api().handle(context, "cusolverDnCreate")),
        options_(api().handle(context, "cusolverDnCreateParams")) {
    api().call(context, "cusolverDnSetStream", handle_, current_stream(context));
  }

  /// A copy in column-major order, which the library may overwrite.
  static Array own(const Array& a) { return matrix_transpose(copy(matrix_transpose(a))); }

  [[nodiscard]] Array vectors(Size length, DType dtype) const {
    Shape shape = stack_;
    shape.push_back(length);
    return empty(context, shape, dtype);
  }

  [[nodiscard]] Array more_matrices(Size height, Size width) const {
    Shape shape = stack_;
    shape.insert(shape.end(), {width, height});
    return matrix_transpose(empty(context, shape, matrices.dtype));
  }

  /// The part of `x` that belongs to matrix number `i`.
  [[nodiscard]] void* at(const Array& x, Size i) const {
    return static_cast<std::byte*>(pointer(x, true)) + (x.bytes() / count * i);
  }

  /// Calls a function of the 64-bit interface, after its `_bufferSize` twin, which takes `sizing`.
  template <typename... Sizing, typename... Arguments>
  void run_sized(const std::string& name, Size i, std::tuple<Sizing...> sizing, Arguments... arguments) const {
    std::size_t device_bytes = 0;
    std::size_t host_bytes = 0;
    std::apply(
        [&](auto... given) {
          api().call(context, name + "_bufferSize", handle_, options_, given..., &device_bytes, &host_bytes);
        },
        sizing);
    const Array work = empty(context, {static_cast<Size>(device_bytes)}, DType::uint8);
    std::vector<std::byte> host_work(host_bytes);
    api().call(context, name, handle_, options_, arguments..., pointer(work, true), device_bytes, host_work.data(),
               host_bytes, at(statuses_, i));
    if (host_bytes > 0) context.timeline().stream->synchronize();
  }

  template <typename... Arguments>
  void run(const std::string& name, Size i, Arguments... arguments) const {
    run_sized(name, i, std::tuple(arguments...), arguments...);
  }

  /// Returns the pivots, counted from 1.
  [[nodiscard]] Array factor_lu() const {
    Array pivots = vectors(rows, DType::int64);
    for (Size i = 0; i < count; ++i) {
      void* a = at(matrices, i);
      run_sized("cusolverDnXgetrf", i, std::tuple(rows, rows, type, a, rows, type), rows, rows, type, a, rows,
                at(pivots, i), type);
    }
    return pivots;
  }

  void solve_lu(const Array& pivots, const Array& b) const {
    // Another thread may have set the handle's stream during a wait.
    api().call(context, "cusolverDnSetStream", handle_, current_stream(context));
    for (Size i = 0; i < count; ++i) {
      api().call(context, "cusolverDnXgetrs", handle_, options_, 0, rows, b.extent(-1), type, at(matrices, i), rows,
                 at(pivots, i), type, at(b, i), rows, at(statuses_, i));
    }
  }

  /// Turns the reflectors in `q` into its columns.
  void form_q(const Array& q, const Array& scales) const {
    const std::string name = fmt::format("cusolverDn{}{}", "SD  CZ"[type], is_complex(q.dtype) ? "ungqr" : "orgqr");
    const auto [m, n, k] = std::tuple<int, int, int>(rows, q.extent(-1), scales.extent(-1));
    for (Size i = 0; i < count; ++i) {
      int length = 0;
      api().call(context, name + "_bufferSize", handle_, m, n, k, at(q, i), m, at(scales, i), &length);
      const Array work = empty(context, {length}, q.dtype);
      api().call(context, name, handle_, m, n, k, at(q, i), m, at(scales, i), pointer(work, true), length,
                 at(statuses_, i));
    }
  }

  void check(const char* problem) const {
    if (item(any(statuses_)).whole != 0) throw Error(ErrorKind::linear_algebra, problem);
  }

  Context& context;
  const Size rows, columns, count;
  const int type;
  const Array matrices;

 private:
  Shape stack_;
  Array statuses_;
  void *handle_, *options_;
};

}  // namespace

Array Library::solve(const Array& a, const Array& b) {
  const Job job(a);
  const Array pivots = job.factor_lu();
  job.check("Singular matrix");
  Array x = Job::own(b);
  job.solve_lu(pivots, x);
  return x;
}

Arrays Library::slogdet(const Array& a) {
  const Job job(a);
  const Array pivots = job.factor_lu();
  const Array factors = diagonal(job.matrices, 0);
  const Array signs = apply(Op::sign, {factors});
  const Array swapped = not_equal(pivots, iota_along(pivots, -1) + 1);
  return {prod(where(swapped, apply(Op::negative, {signs}), signs), Shape{-1}),
          sum(apply(Op::log, {abs(factors)}), Shape{-1})};
}

Array Library::cholesky(const Array& a) {
  const Job job(a);
  for (Size i = 0; i < job.count; ++i)
    job.run("cusolverDnXpotrf", i, kLower, job.rows, job.type, job.at(job.matrices, i), job.rows, job.type);
  job.check("Matrix is not positive definite");
  return tril(job.matrices, 0);
}

Arrays Library::qr(const Array& a, bool complete) {
  const Job job(a);
  const Size least = std::min(job.rows, job.columns);
  const Array scales = job.vectors(least, a.dtype);
  for (Size i = 0; i < job.count; ++i) {
    job.run("cusolverDnXgeqrf", i, job.rows, job.columns, job.type, job.at(job.matrices, i), job.rows, job.type,
            job.at(scales, i), job.type);
  }
  const Array q = job.more_matrices(job.rows, complete ? job.rows : least);
  assign(q, 0);
  assign(narrow(q, -1, 0, least), narrow(job.matrices, -1, 0, least));
  job.form_q(q, scales);
  return {q, triu(narrow(job.matrices, -2, 0, q.extent(-1)), 0)};
}

Arrays Library::svd(const Array& a, bool vectors, bool full) {
  if (a.extent(-2) < a.extent(-1)) {  // The library takes no wide matrix.
    Arrays turned = svd(matrix_transpose(a), vectors, full);
    return vectors ? Arrays{matrix_transpose(turned[2]), turned[1], matrix_transpose(turned[0])} : turned;
  }
  const Job job(a);
  const Array values = job.vectors(job.columns, real_of(a.dtype));
  const Array u = job.more_matrices(job.rows, !vectors ? 1 : full ? job.rows : job.columns);
  const Array vh = job.more_matrices(job.columns, vectors ? job.columns : 1);
  const signed char wanted = !vectors ? 'N' : full ? 'A' : 'S';
  for (Size i = 0; i < job.count; ++i) {
    job.run("cusolverDnXgesvd", i, wanted, wanted, job.rows, job.columns, job.type, job.at(job.matrices, i), job.rows,
            type_code(values.dtype), job.at(values, i), job.type, job.at(u, i), job.rows, job.type, job.at(vh, i),
            job.columns, job.type);
  }
  job.check("SVD did not converge");
  return vectors ? Arrays{u, values, vh} : Arrays{values};
}

Arrays Library::eigh(const Array& a, bool vectors) {
  const Job job(a);
  const Array values = job.vectors(job.rows, real_of(a.dtype));
  for (Size i = 0; i < job.count; ++i) {
    job.run("cusolverDnXsyevd", i, int{vectors}, kLower, job.rows, job.type, job.at(job.matrices, i), job.rows,
            type_code(values.dtype), job.at(values, i), job.type);
  }
  job.check("Eigenvalues did not converge");
  return {values, job.matrices};
}

Arrays Library::eig(const Array& a, bool vectors) {
  if (item(all(apply(Op::isfinite, {a}))).whole == 0)
    throw Error(ErrorKind::linear_algebra, "Array must not contain infs or NaNs");
  const Job job(a);
  const Array values = job.vectors(job.rows, a.dtype);
  const Array right = job.more_matrices(job.rows, vectors ? job.rows : 1);
  for (Size i = 0; i < job.count; ++i) {
    job.run("cusolverDnXgeev", i, 0, int{vectors}, job.rows, job.type, job.at(job.matrices, i), job.rows, job.type,
            job.at(values, i), job.type, nullptr, job.rows, job.type, job.at(right, i), job.rows, job.type);
  }
  job.check("Eigenvalues did not converge");
  return {values, right};
}

}  // namespace anywarp::array::nvidia
