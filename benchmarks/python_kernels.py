"""Five kernels, each in Python and in CUDA C++. Whoever runs this file gives it a `cuda` module: ours or Numba's."""

from typing import Any

from numpy import float32

cuda: Any = globals()["cuda"]
TILE = 16
CUDA = """
__global__ void add(const float* a, const float* b, float* out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = a[i] + b[i];
}
__global__ void stencil(const double* a, double* out, int n) {
  int j = blockIdx.x * blockDim.x + threadIdx.x, i = blockIdx.y * blockDim.y + threadIdx.y;
  if (i >= 1 && i < n - 1 && j >= 1 && j < n - 1)
    out[i * n + j] = 0.25 * (a[(i - 1) * n + j] + a[(i + 1) * n + j] + a[i * n + j - 1] + a[i * n + j + 1]);
}
__global__ void matmul(const float* a, const float* b, float* out, int n) {
  __shared__ float left[16][16], right[16][16];
  int x = threadIdx.x, y = threadIdx.y, j = blockIdx.x * 16 + x, i = blockIdx.y * 16 + y;
  float total = 0;
  for (int start = 0; start < n; start += 16) {
    left[y][x] = a[i * n + start + x];
    right[y][x] = b[(start + y) * n + j];
    __syncthreads();
    for (int k = 0; k < 16; ++k) total += left[y][k] * right[k][x];
    __syncthreads();
  }
  out[i * n + j] = total;
}
__global__ void reduction(const float* a, float* out, int n) {
  __shared__ float partial[256];
  int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
  partial[t] = i < n ? a[i] : 0;
  __syncthreads();
  for (int reach = blockDim.x / 2; reach > 0; reach /= 2) {
    if (t < reach) partial[t] += partial[t + reach];
    __syncthreads();
  }
  if (t == 0) out[blockIdx.x] = partial[0];
}
__global__ void mandelbrot(int* out, int n, int limit) {
  int j = blockIdx.x * blockDim.x + threadIdx.x, i = blockIdx.y * blockDim.y + threadIdx.y;
  double re = 3.0 * j / n - 2.0, im = 3.0 * i / n - 1.5, x = 0, y = 0;
  int count = 0;
  while (count < limit && x * x + y * y < 4) {
    double next = x * x - y * y + re;
    y = 2 * x * y + im;
    x = next;
    ++count;
  }
  out[i * n + j] = count;
}
"""


@cuda.jit
def add(a: Any, b: Any, out: Any, n: int) -> None:
    i = cuda.grid(1)
    if i < n:
        out[i] = a[i] + b[i]


@cuda.jit
def stencil(a: Any, out: Any, n: int) -> None:
    j, i = cuda.grid(2)
    if 1 <= i < n - 1 and 1 <= j < n - 1:
        out[i, j] = 0.25 * (a[i - 1, j] + a[i + 1, j] + a[i, j - 1] + a[i, j + 1])


@cuda.jit
def matmul(a: Any, b: Any, out: Any, n: int) -> None:
    left = cuda.shared.array((TILE, TILE), float32)
    right = cuda.shared.array((TILE, TILE), float32)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    j, i = cuda.grid(2)
    total = float32(0)
    for start in range(0, n, TILE):
        left[y, x] = a[i, start + x]
        right[y, x] = b[start + y, j]
        cuda.syncthreads()
        for k in range(TILE):
            total += left[y, k] * right[k, x]
        cuda.syncthreads()
    out[i, j] = total


@cuda.jit
def reduction(a: Any, out: Any, n: int) -> None:
    partial = cuda.shared.array(256, float32)
    t, i = cuda.threadIdx.x, cuda.grid(1)
    partial[t] = a[i] if i < n else float32(0)
    cuda.syncthreads()
    reach = cuda.blockDim.x // 2
    while reach > 0:
        if t < reach:
            partial[t] += partial[t + reach]
        cuda.syncthreads()
        reach //= 2
    if t == 0:
        out[cuda.blockIdx.x] = partial[0]


@cuda.jit
def mandelbrot(out: Any, n: int, limit: int) -> None:
    j, i = cuda.grid(2)
    re, im, x, y = 3.0 * j / n - 2.0, 3.0 * i / n - 1.5, 0.0, 0.0
    count = 0
    while count < limit and x * x + y * y < 4:
        x, y = x * x - y * y + re, 2 * x * y + im
        count += 1
    out[i, j] = count
