#include "array/creation.h"
#include "array/elementwise.h"
#include "array/nvidia/library.h"
#include "array/views.h"

namespace anywarp::array::nvidia {
namespace {

/// A stack of matrices as cuBLAS sees it: transposed, since our rows are its columns.
struct Operand {
  explicit Operand(const Array& given) : stack(reshape(given, {-1, given.extent(-2), given.extent(-1)})) {
    const auto lies_along = [&](Size inner, Size outer) {
      return (stack.shape[inner] == 1 || stack.strides[inner] == 1) &&
             (stack.shape[outer] == 1 || stack.strides[outer] >= stack.shape[inner]);
    };
    if (stack.strides[0] < 0 || (!lies_along(2, 1) && !lies_along(1, 2))) stack = copy(stack);
    turned = lies_along(2, 1) ? 0 : 1;
    pitch = stack.shape[1 + turned] == 1 ? stack.shape[2 - turned] : stack.strides[1 + turned];
  }

  Array stack;
  int turned;
  Size pitch;
};

}  // namespace

Array Library::matmul(const Array& a, const Array& b) {
  constexpr int kIn32Bits = 68;
  constexpr int kIn64Bits = 70;
  constexpr int kAnyAlgorithm = -1;
  static Api& api = *new Api("cublas", 0);
  Context& context = a.context();
  const Operand left(a);
  const Operand right(b);
  const Size rows = a.extent(-2);
  const Size columns = b.extent(-1);
  Shape shape = a.shape;
  shape.back() = columns;
  Array out = empty(context, shape, a.dtype);
  const DType factor = promote(a.dtype, DType::float32);
  alignas(16) const ValueBytes one = Number(1).bytes_as(factor);
  alignas(16) const ValueBytes zero{};
  const int type = type_code(a.dtype);
  void* handle = api.handle(context, "cublasCreate_v2");
  api.call(context, "cublasSetStream_v2", handle, current_stream(context));
  api.call(context, "cublasGemmStridedBatchedEx_64", handle, right.turned, left.turned, columns, rows, a.extent(-1),
           one.data(), pointer(right.stack, false), type, right.pitch, right.stack.strides[0],
           pointer(left.stack, false), type, left.pitch, left.stack.strides[0], zero.data(), pointer(out, true), type,
           columns, rows * columns, left.stack.shape[0], real_of(factor) == DType::float64 ? kIn64Bits : kIn32Bits,
           kAnyAlgorithm);
  return out;
}

}  // namespace anywarp::array::nvidia
