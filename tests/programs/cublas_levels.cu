// cuBLAS's three levels, with values whose products and sums are exact.
#include <cublas_v2.h>

#include "status.cuh"

cublasHandle_t blas;

template <typename T>
T* numbers(int count, int seed) {
  T* values = managed<T>(count);
  for (int i = 0; i < count; ++i) values[i] = (i * i + seed) % 7 - 3;
  return values;
}

#define LEVELS(T, P, p)                                                                                                \
  {                                                                                                                    \
    T *a = numbers<T>(32, 1), *b = numbers<T>(32, 4), *c = numbers<T>(32, 2), *x = numbers<T>(8, 3),                   \
      *y = numbers<T>(8, 5);                                                                                           \
    const T two = 2, half = 0.5, zero = 0, one = 1;                                                                    \
    T result[3];                                                                                                       \
    int places[2];                                                                                                     \
    cublas##P##dot(blas, 4, x, 2, y, -1, result), cublas##P##nrm2(blas, 8, x, 1, result + 1),                          \
        cublas##P##asum(blas, 8, y, 1, result + 2);                                                                    \
    cublasI##p##amax(blas, 7, x + 1, 1, places), cublasI##p##amin(blas, 8, y, 1, places + 1);                          \
    print("dot, nrm2, asum", result, 3), print("amax, amin", places, 2);                                               \
    cublas##P##axpy(blas, 4, &two, x, 1, y, 2), cublas##P##scal(blas, 3, &half, x, 3),                                 \
        cublas##P##swap(blas, 2, x, 1, y, 1);                                                                          \
    cublas##P##copy(blas, 2, x, 1, y + 6, 1), cublas##P##rot(blas, 2, x, 1, y, 1, &half, &two);                        \
    print("x", x, 8), print("y", y, 8);                                                                                \
    cublas##P##gemv(blas, CUBLAS_OP_T, 3, 2, &two, a, 4, x, 1, &half, y, 1), print("gemv", y, 4);                      \
    cublas##P##symv(blas, CUBLAS_FILL_MODE_LOWER, 3, &one, a, 4, x, 1, &zero, y, 2), print("symv", y, 6);              \
    cublas##P##trmv(blas, CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT, 3, a, 4, x, 1),                   \
        print("trmv", x, 3);                                                                                           \
    cublas##P##trsv(blas, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_T, CUBLAS_DIAG_UNIT, 3, a, 4, x, 1), print("trsv", x, 3);  \
    cublas##P##ger(blas, 2, 3, &two, x, 1, y, 1, c, 3),                                                                \
        cublas##P##syr(blas, CUBLAS_FILL_MODE_UPPER, 3, &two, x, 1, c, 3), print("ger, syr", c, 9);                    \
    c[0] = NAN;                                                                                                        \
    cublas##P##gemm(blas, CUBLAS_OP_N, CUBLAS_OP_T, 3, 2, 4, &two, a, 4, b, 3, &zero, c, 4), print("gemm", c, 8);      \
    cublas##P##gemmStridedBatched(blas, CUBLAS_OP_T, CUBLAS_OP_N, 2, 2, 3, &one, a, 3, 6, b, 3, 0, &half, c, 2, 4, 3), \
        print("strided", c, 12);                                                                                       \
    T** lists = managed<T*>(6);                                                                                        \
    lists[0] = a, lists[1] = b, lists[2] = b + 4, lists[3] = a + 8, lists[4] = c + 4, lists[5] = c;                    \
    cublas##P##gemmBatched(blas, CUBLAS_OP_N, CUBLAS_OP_N, 2, 2, 2, &one, lists, 2, lists + 2, 2, &one, lists + 4, 2,  \
                           2),                                                                                         \
        print("batched", c, 8);                                                                                        \
    cublas##P##geam(blas, CUBLAS_OP_T, CUBLAS_OP_N, 2, 3, &two, a, 3, &half, b, 2, c, 2), print("geam", c, 6);         \
    cublas##P##symm(blas, CUBLAS_SIDE_RIGHT, CUBLAS_FILL_MODE_UPPER, 2, 3, &one, a, 3, b, 2, &one, c, 2),              \
        print("symm", c, 6);                                                                                           \
    cublas##P##syrk(blas, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_T, 3, 2, &one, a, 2, &one, c, 3), print("syrk", c, 9);     \
    cublas##P##trmm(blas, CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT, 3, 2, &two, a,  \
                    3, b, 3, c, 4),                                                                                    \
        print("trmm", c, 8);                                                                                           \
    cublas##P##trsm(blas, CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N, CUBLAS_DIAG_UNIT, 3, 2, &two, a, 3,   \
                    b, 3),                                                                                             \
        print("trsm", b, 6);                                                                                           \
    cublas##P##dgmm(blas, CUBLAS_SIDE_RIGHT, 2, 3, a, 2, x, 1, c, 2), print("dgmm", c, 6);                             \
    cudaFree(a), cudaFree(b), cudaFree(c), cudaFree(x), cudaFree(y), cudaFree(lists);                                  \
  }

__global__ void twice(float* x) { x[threadIdx.x] *= 2; }

int main() {
  cublasCreate(&blas);
  LEVELS(float, S, s)
  LEVELS(double, D, d)

  // Device memory, a stream, and numbers that stay on the device.
  float host[6] = {1, 2, 3, 4, 5, 6}, *x;
  cudaStream_t stream;
  cudaMalloc(&x, sizeof host), cudaStreamCreate(&stream), cublasSetStream(blas, stream);
  cublasSetMatrix(2, 2, sizeof(float), host, 3, x, 2), cublasSetVector(2, sizeof(float), host, 5, x + 4, 1);
  cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_DEVICE);
  twice<<<1, 4, 0, stream>>>(x);
  cublasSdot(blas, 2, x, 1, x + 2, 1, x + 4), cublasSscal(blas, 4, x + 4, x, 1);
  cublasGetVector(6, sizeof(float), x, 1, host, 1);
  print("on the device", host, 6);
  const cublasStatus_t status = cublasSetVector(2, sizeof(float), host, 0, x, 1);
  printf("%d %s\n", status, cublasGetStatusName(status));
  printf("%d\n", cublasDestroy(blas));
  cudaFree(x);
}
