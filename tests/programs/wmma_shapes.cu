// WMMA in each shape and type, with values whose products and sums are exact.
#include <cuda_bf16.h>
#include <mma.h>

#include "status.cuh"
using namespace nvcuda::wmma;

constexpr int kPitch = 48;

template <int M, int N, int K, typename Kind, typename LayoutA, typename LayoutB, typename In, typename Out>
__global__ void product(const In* a, const In* b, Out* c, layout_t order) {
  fragment<matrix_a, M, N, K, Kind, LayoutA> left;
  fragment<matrix_b, M, N, K, Kind, LayoutB> right;
  fragment<accumulator, M, N, K, Out> sum, before;
  fill_fragment(sum, Out(1));
  load_matrix_sync(before, c, kPitch, mem_row_major);
  load_matrix_sync(left, a, kPitch);
  load_matrix_sync(right, b, kPitch);
  for (int i = 0; i < left.num_elements; ++i) left.x[i] = left.x[i] + left.x[i];
  mma_sync(sum, left, right, sum);
  for (int i = 0; i < sum.num_elements; ++i) sum.x[i] = sum.x[i] - before.x[i];
  store_matrix_sync(c, sum, kPitch, order);
}

template <int M, int N, int K, typename In, typename Out, typename LayoutA, typename LayoutB, typename Kind = In>
void show(const char* name, layout_t order) {
  constexpr int count = kPitch * kPitch;
  In *a = managed<In>(count), *b = managed<In>(count);
  Out* c = managed<Out>(count);
  for (int i = 0; i < count; ++i) a[i] = In(i * i % 7), b[i] = In(i % 5 - (In(-1) < In(0) ? 2 : 0)), c[i] = Out(i % 11);
  product<M, N, K, Kind, LayoutA, LayoutB><<<1, 32>>>(a, b, c, order);
  cudaDeviceSynchronize();
  double digest = 0;
  for (int i = 0; i < count; ++i) digest += double(c[i]) * (i + 1);
  printf("%s: %g %g %.0f\n", name, double(c[0]), double(c[kPitch + 2]), digest);
  cudaFree(a), cudaFree(b), cudaFree(c);
}

int main() {
  show<16, 16, 16, half, float, col_major, row_major>("half", mem_col_major);
  show<32, 8, 16, half, half, row_major, row_major>("half into half", mem_row_major);
  show<8, 32, 16, __nv_bfloat16, float, col_major, col_major>("bfloat16", mem_col_major);
  show<16, 16, 16, signed char, int, row_major, col_major>("signed char", mem_row_major);
  show<32, 8, 16, unsigned char, int, row_major, col_major>("unsigned char", mem_col_major);
  show<16, 16, 8, float, float, row_major, col_major, precision::tf32>("tf32", mem_row_major);
  show<8, 8, 4, double, double, row_major, col_major>("double", mem_row_major);
}
