/// cuBLAS's routines for one type, over the host's BLAS. Each checks its arguments, and puts its work in the stream.
#pragma once

#include <cublas_v2.h>

#include <cmath>

#include "cpu/runtime/heap.h"
#include "cudart/library_calls.h"

namespace anywarp::cudart {

struct BlasContext {
  cudaStream_t stream = nullptr;
  bool numbers_on_device = false;
};

/// The function "cblas_" + `name` of the host's BLAS, with "?" for the precision's letter.
void* find_cblas(std::string name, char letter);

template <typename T>
class BlasRoutines {
 public:
  using Op = cublasOperation_t;
  using Fill = cublasFillMode_t;
  using Side = cublasSideMode_t;
  using Diagonal = cublasDiagType_t;

  explicit BlasRoutines(BlasContext context) : context_(context) {}

  void amax(int n, const T* x, int incx, int* result) { extreme(n, x, incx, result, 1); }
  void amin(int n, const T* x, int incx, int* result) { extreme(n, x, incx, result, -1); }
  void asum(int n, const T* x, int incx, T* result) { answer(result, bound<T>("?asum", n, vector(x, n, incx), incx)); }
  void nrm2(int n, const T* x, int incx, T* result) {
    answer(result, bound<T>("?nrm2", incx > 0 ? n : 0, vector(x, n, incx), incx));
  }
  void dot(int n, const T* x, int incx, const T* y, int incy, T* result) {
    answer(result, bound<T>("?dot", n, vector(x, n, incx), incx, vector(y, n, incy), incy));
  }
  void axpy(int n, const T* alpha, const T* x, int incx, T* y, int incy) {
    run("?axpy", n, number(alpha), vector(x, n, incx), incx, vector(y, n, incy), incy);
  }
  void scal(int n, const T* alpha, T* x, int incx) { run("?scal", n, number(alpha), vector(x, n, incx), incx); }
  void copy(int n, const T* x, int incx, T* y, int incy) {
    run("?copy", n, vector(x, n, incx), incx, vector(y, n, incy), incy);
  }
  // NOLINTNEXTLINE(bugprone-exception-escape): it is BLAS's
  void swap(int n, T* x, int incx, T* y, int incy) {
    run("?swap", n, vector(x, n, incx), incx, vector(y, n, incy), incy);
  }
  void rot(int n, T* x, int incx, T* y, int incy, const T* c, const T* s) {
    run("?rot", n, vector(x, n, incx), incx, vector(y, n, incy), incy, number(c), number(s));
  }

  void gemv(Op op, int m, int n, const T* alpha, const T* a, int lda, const T* x, int incx, const T* beta, T* y,
            int incy) {
    run("?gemv", kByColumns, code(op), m, n, number(alpha), matrix(a, m, n, lda), lda, line(x, op ? m : n, incx), incx,
        number(beta), line(y, op ? n : m, incy), incy);
  }
  void symv(Fill fill, int n, const T* alpha, const T* a, int lda, const T* x, int incx, const T* beta, T* y,
            int incy) {
    run("?symv", kByColumns, code(fill), n, number(alpha), matrix(a, n, n, lda), lda, line(x, n, incx), incx,
        number(beta), line(y, n, incy), incy);
  }
  void trmv(Fill fill, Op op, Diagonal diagonal, int n, const T* a, int lda, T* x, int incx) {
    run("?trmv", kByColumns, code(fill), code(op), code(diagonal), n, matrix(a, n, n, lda), lda, line(x, n, incx),
        incx);
  }
  void trsv(Fill fill, Op op, Diagonal diagonal, int n, const T* a, int lda, T* x, int incx) {
    run("?trsv", kByColumns, code(fill), code(op), code(diagonal), n, matrix(a, n, n, lda), lda, line(x, n, incx),
        incx);
  }
  void ger(int m, int n, const T* alpha, const T* x, int incx, const T* y, int incy, T* a, int lda) {
    run("?ger", kByColumns, m, n, number(alpha), line(x, m, incx), incx, line(y, n, incy), incy, matrix(a, m, n, lda),
        lda);
  }
  void syr(Fill fill, int n, const T* alpha, const T* x, int incx, T* a, int lda) {
    run("?syr", kByColumns, code(fill), n, number(alpha), line(x, n, incx), incx, matrix(a, n, n, lda), lda);
  }

  void gemm(Op opa, Op opb, int m, int n, int k, const T* alpha, const T* a, int lda, const T* b, int ldb,
            const T* beta, T* c, int ldc) {
    run("?gemm", kByColumns, code(opa), code(opb), m, n, k, number(alpha), matrix(a, m, k, lda, opa), lda,
        matrix(b, k, n, ldb, opb), ldb, number(beta), matrix(c, m, n, ldc), ldc);
  }
  void gemmStridedBatched(Op opa, Op opb, int m, int n, int k, const T* alpha, const T* a, int lda, long long stepa,
                          const T* b, int ldb, long long stepb, const T* beta, T* c, int ldc, long long stepc,
                          int count) {
    for (int i = 0; i < count; ++i)
      gemm(opa, opb, m, n, k, alpha, a + (i * stepa), lda, b + (i * stepb), ldb, beta, c + (i * stepc), ldc);
  }
  /// It waits for the stream, in which the lists may be written.
  void gemmBatched(Op opa, Op opb, int m, int n, int k, const T* alpha, const T* const* a, int lda, const T* const* b,
                   int ldb, const T* beta, T* const* c, int ldc, int count) {
    Stream::from(context_.stream)->synchronize();
    const auto entry = [&](auto* list, int i) { return on_device("list of matrices", list, count)[i]; };
    for (int i = 0; i < count; ++i)
      gemm(opa, opb, m, n, k, alpha, entry(a, i), lda, entry(b, i), ldb, beta, entry(c, i), ldc);
  }
  void symm(Side side, Fill fill, int m, int n, const T* alpha, const T* a, int lda, const T* b, int ldb, const T* beta,
            T* c, int ldc) {
    run("?symm", kByColumns, code(side), code(fill), m, n, number(alpha), square(a, side, m, n, lda), lda,
        matrix(b, m, n, ldb), ldb, number(beta), matrix(c, m, n, ldc), ldc);
  }
  void syrk(Fill fill, Op op, int n, int k, const T* alpha, const T* a, int lda, const T* beta, T* c, int ldc) {
    run("?syrk", kByColumns, code(fill), code(op), n, k, number(alpha), matrix(a, n, k, lda, op), lda, number(beta),
        matrix(c, n, n, ldc), ldc);
  }
  void trmm(Side side, Fill fill, Op op, Diagonal diagonal, int m, int n, const T* alpha, const T* a, int lda,
            const T* b, int ldb, T* c, int ldc) {
    each(m, n, c, ldc, [=, from = matrix(b, m, n, ldb)](size_t i, size_t j) { return from[i + (j * ldb)]; });
    run("?trmm", kByColumns, code(side), code(fill), code(op), code(diagonal), m, n, number(alpha),
        square(a, side, m, n, lda), lda, matrix(c, m, n, ldc), ldc);
  }
  void trsm(Side side, Fill fill, Op op, Diagonal diagonal, int m, int n, const T* alpha, const T* a, int lda, T* b,
            int ldb) {
    run("?trsm", kByColumns, code(side), code(fill), code(op), code(diagonal), m, n, number(alpha),
        square(a, side, m, n, lda), lda, matrix(b, m, n, ldb), ldb);
  }
  void geam(Op opa, Op opb, int m, int n, const T* alpha, const T* a, int lda, const T* beta, const T* b, int ldb, T* c,
            int ldc) {
    const auto term = [&](Number factor, const T* x, int lead, Op op) {
      const T* from = factor.place || factor.value != 0 ? matrix(x, m, n, lead, op) : nullptr;
      return [=](size_t i, size_t j) {
        return plain(factor) == 0 ? 0 : plain(factor) * from[op ? j + (i * lead) : i + (j * lead)];
      };
    };
    each(m, n, c, ldc,
         [first = term(number(alpha), a, lda, opa), second = term(number(beta), b, ldb, opb)](size_t i, size_t j) {
           return first(i, j) + second(i, j);
         });
  }
  void dgmm(Side side, int m, int n, const T* a, int lda, const T* x, int incx, T* c, int ldc) {
    const std::ptrdiff_t count = side ? n : m;
    const T* first = vector(x, static_cast<int>(count), incx) + (incx < 0 ? (1 - count) * incx : 0);
    each(m, n, c, ldc, [=, from = matrix(a, m, n, lda)](std::ptrdiff_t i, std::ptrdiff_t j) {
      return from[i + (j * lda)] * first[(side ? j : i) * incx];
    });
  }

 private:
  // CBLAS's numbers.
  static constexpr int kByColumns = 102;
  static int code(Op op) { return demand(op <= CUBLAS_OP_C, CUBLAS_STATUS_INVALID_VALUE), op ? 112 : 111; }
  static int code(Fill fill) { return fill ? 121 : 122; }
  static int code(Diagonal diagonal) { return 131 + diagonal; }
  static int code(Side side) { return 141 + side; }

  /// One on the device is read when the work runs.
  struct Number {
    T value;
    const T* place;
  };
  [[nodiscard]] Number number(const T* given) const {
    demand(given != nullptr, CUBLAS_STATUS_INVALID_VALUE);
    if (context_.numbers_on_device) return {0, on_device("factor", given, 1)};
    return {*on_host(given), nullptr};
  }
  static T plain(Number factor) { return factor.place ? *factor.place : factor.value; }
  static auto plain(auto other) { return other; }

  static auto* on_host(auto* pointer) {
    require(static_cast<const void*>(cpu::host_view(pointer)) == pointer, cudaErrorInvalidValue,
            "a number is in device memory, and the pointer mode is the host's");
    return pointer;
  }
  static auto* vector(auto* x, int n, int step) {
    return on_device("vector", x, n > 0 ? ((n - size_t{1}) * std::abs(step)) + 1 : 0);
  }
  static auto* line(auto* x, int n, int step) {
    return demand(step != 0, CUBLAS_STATUS_INVALID_VALUE), vector(x, n, step);
  }
  static auto* matrix(auto* a, int rows, int columns, int lead, Op op = CUBLAS_OP_N) {
    if (op) std::swap(rows, columns);
    demand(rows >= 0 && columns >= 0 && lead >= std::max(rows, 1), CUBLAS_STATUS_INVALID_VALUE);
    return on_device("matrix", a, rows > 0 && columns > 0 ? ((columns - size_t{1}) * lead) + rows : 0);
  }
  static const T* square(const T* a, Side side, int m, int n, int lead) {
    return matrix(a, side ? n : m, side ? n : m, lead);
  }

  template <typename Result>
  static auto bound(const char* name, auto... arguments) {
    const auto function =
        reinterpret_cast<Result (*)(decltype(plain(arguments))...)>(find_cblas(name, sizeof(T) == 4 ? 's' : 'd'));
    return [=] { return function(plain(arguments)...); };
  }
  void run(const char* name, auto... arguments) { submit_work(context_.stream, bound<void>(name, arguments...)); }

  void answer(auto* result, auto compute) {
    demand(result != nullptr, CUBLAS_STATUS_INVALID_VALUE);
    auto* place = context_.numbers_on_device ? on_device("result", result, 1) : on_host(result);
    submit_work(context_.stream, [=] { *place = compute(); });
    if (!context_.numbers_on_device) Stream::from(context_.stream)->synchronize();
  }

  void each(int m, int n, T* c, int ldc, auto value) {
    submit_work(context_.stream, [=, to = matrix(c, m, n, ldc)] {
      for (std::ptrdiff_t j = 0; j < n; ++j) {
        for (std::ptrdiff_t i = 0; i < m; ++i) to[i + (j * ldc)] = value(i, j);
      }
    });
  }

  /// Places count from 1.
  void extreme(int n, const T* x, int step, int* result, T sign) {
    answer(result, [=, values = vector(x, n, step)] {
      std::ptrdiff_t best = 0;
      for (std::ptrdiff_t i = 1; i < n && step > 0; ++i) {
        if (sign * std::abs(values[i * step]) > sign * std::abs(values[best * step])) best = i;
      }
      return n > 0 && step > 0 ? static_cast<int>(best) + 1 : 0;
    });
  }

  BlasContext context_;
};

}  // namespace anywarp::cudart
