// cuFFT's plans: real and complex, batched, strided and in place.
#include <cufft.h>

#include "status.cuh"

template <typename T>
T* wave(int count) {
  T* values = managed<T>(count);
  for (int i = 0; i < count; ++i) values[i] = (i * i % 7 - 3) / T(4);
  return values;
}

int main() {
  float *x = wave<float>(128), *y = wave<float>(128);
  double *u = wave<double>(128), *v = wave<double>(128);
  cufftHandle plan;
  cufftPlan1d(&plan, 6, CUFFT_C2C, 2);
  cufftExecC2C(plan, (cufftComplex*)x, (cufftComplex*)y, CUFFT_FORWARD), print("forward", y, 24);
  cufftExecC2C(plan, (cufftComplex*)y, (cufftComplex*)y, CUFFT_INVERSE), print("and back, in place", y, 24);
  cufftDestroy(plan);
  cufftPlan2d(&plan, 3, 5, CUFFT_R2C), cufftExecR2C(plan, x, (cufftComplex*)y), print("real, 3 by 5", y, 18),
      cufftDestroy(plan);
  cufftPlan2d(&plan, 3, 5, CUFFT_C2R), cufftExecC2R(plan, (cufftComplex*)y, x + 64), print("back", x + 64, 15),
      cufftDestroy(plan);
  cufftPlan3d(&plan, 2, 3, 4, CUFFT_Z2Z),
      cufftExecZ2Z(plan, (cufftDoubleComplex*)u, (cufftDoubleComplex*)v, CUFFT_INVERSE);
  print("2 by 3 by 4", v, 48), cufftDestroy(plan);
  cufftPlan2d(&plan, 2, 4, CUFFT_D2Z), cufftExecD2Z(plan, u, (cufftDoubleComplex*)u), print("padded, in place", u, 12),
      cufftDestroy(plan);
  cufftPlan2d(&plan, 2, 4, CUFFT_Z2D), cufftExecZ2D(plan, (cufftDoubleComplex*)u, u), print("second row", u + 6, 4),
      cufftDestroy(plan);

  int length = 4, held = 4;
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cufftPlanMany(&plan, 1, &length, &held, 3, 1, &held, 1, 3, CUFFT_R2C, 3);
  cufftSetStream(plan, stream), cufftExecR2C(plan, x, (cufftComplex*)y), print("columns", y, 18);
  printf("%d", cufftDestroy(plan));
  printf(" %d", cufftExecR2C(plan, x, (cufftComplex*)y));
  printf(" %d\n", cufftPlan1d(&plan, 0, CUFFT_C2C, 1));
  cudaFree(x), cudaFree(y), cudaFree(u), cudaFree(v);
}
