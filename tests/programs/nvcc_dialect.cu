// What nvcc accepts and plain clang does not, and what programs use without an include.
#include <cuComplex.h>
#include <math_constants.h>
#include <algorithm>
#include <cassert>
#include <cmath>
#include <complex>
#include <iostream>
#include <limits>
#include <vector>

using namespace std;

struct Pair {
  int first, second;
};

namespace deep {
static __device__ int hidden = 5;
__constant__ Pair pairs[2] = {{1, 2}, {3, 4}};
__managed__ float level = 1.5f;
}  // namespace deep

__device__ int triple(int x) { return 3 * x; }
__device__ int (*operation)(int) = triple;
__device__ int* indirect = &deep::hidden;
__device__ const char* greeting = "hello";

template <typename T>
struct Box {
  T value;
};

template <typename T>
ostream& operator<<(ostream& stream, const Box<T>& box) {
  return stream << box.value;
}

__device__ unsigned volume(dim3 size) { return size.x * size.y * size.z; }

template <typename T>
__global__ void __launch_bounds__(64) probe(Box<Box<T>> nested, bool flag, char letter) {
  auto t = threadIdx;
  const uint3& b = blockIdx;
  if (t.x + t.y + b.x + b.y > 0) return;
  static int calls = 0;
  int exponent;
  float whole;
  printf("%u %d %d %c %d\n", volume(blockDim), nested.value.value, flag, letter, ++calls);
  printf("%d %s %d\n", operation(*indirect), greeting, deep::pairs[1].second);
  printf("%.4f %.4f %.4f %.4f\n", sqrt(2.0f), std::pow(1.5f, 2), exp(1.0), std::abs(-2.5f));
  printf("%.3f %.3f %d\n", frexp(48.0f, &exponent), std::modf(2.25f, &whole),
         abs(-3) + isnan(whole) + std::isinf(CUDART_INF_F));
  printf("%lu %lu %.1f %d\n", sizeof(sqrt(2.0f)), sizeof(min(1.0f, 2.0f)), max(2.5f, 1.25f), exponent);
  printf("%5s|%-6.2f|%*d|%hd|%lx|%+.1e\n", "ab", 1.005, 4, 7, short(-2), 255L, 12345.678);
  const cuFloatComplex z =
      cuCdivf(cuCmulf(make_cuFloatComplex(1, 2), make_cuFloatComplex(3, -1)), make_cuFloatComplex(0, 2));
  printf("%.2f %.2f %.4f\n", cuCrealf(z), cuCimagf(z), CUDART_PI_F);
  deep::level *= 2;
}

int main() {
  int n = 2;
  dim3 grid = {n, n};
  for (int round = 0; round < 2; ++round) {
    // clang-format off
    probe<int> << <grid, dim3(n << 1, 16 >> 1) >> > (Box<Box<int> >{{7}}, true, 'q');
    // clang-format on
    cudaDeviceSynchronize();
    deep::level += 1;
  }
  cout << Box<float>{deep::level} << ' ' << min(3, n) << ' ' << max(2.5, 1.0f) << ' ' << rsqrtf(4.0f) << ' '
       << std::max(n, 9) << '\n';
  cout << sizeof(float3) << alignof(float4) << alignof(double2) << alignof(char4) << alignof(short2) << alignof(int3)
       << '\n';
  assert(strlen("abc") == 3 && clock() >= 0);
}
