// Wide shared accesses, 2-D blocks, loops and partial warps. more_patterns.csv holds an H100's counters for each.
#define INDEX (blockIdx.x * blockDim.x + threadIdx.x)
struct Point {
  float x, y, z;
};
struct Pair {
  float a, b;
};

// Each thread stores one element, and loads the one that `from` names.
#define THROUGH_SHARED(name, T, to, from)     \
  __global__ void name(const T* in, T* out) { \
    __shared__ T tile[1024];                  \
    const unsigned t = threadIdx.x;           \
    tile[to] = in[INDEX];                     \
    __syncthreads();                          \
    out[INDEX] = tile[from];                  \
  }

extern "C" {
THROUGH_SHARED(shared1_linear, char, t, 127 - t)
THROUGH_SHARED(shared2_stride, short, 4 * t, 4 * (t ^ 1))
THROUGH_SHARED(shared4_broadcast, float, t, t / 8 * 32 % 128)
THROUGH_SHARED(shared8_linear, double, t, t ^ 32)
THROUGH_SHARED(shared8_stride2, double, 2 * t, 2 * (t ^ 32))
THROUGH_SHARED(shared8_stride8, double, 8 * t, 8 * (t ^ 32))
THROUGH_SHARED(shared8_broadcast, double, t, t / 32)
THROUGH_SHARED(shared8_pairs, double, t, t / 2)
THROUGH_SHARED(shared8_pairs_stride, double, t, t / 2 * 2)
THROUGH_SHARED(shared8_halves, double, t, t % 16 * 2)
THROUGH_SHARED(shared8_two_rows, double, t, t / 16 * 16)
THROUGH_SHARED(shared8_mixed_halves, double, t, t % 2 * 16 + t % 32 / 2)
THROUGH_SHARED(shared16_linear, float4, t, t ^ 32)
THROUGH_SHARED(shared16_stride2, float4, 2 * t, 2 * (t ^ 32))
THROUGH_SHARED(shared16_stride8, float4, 8 * t, 8 * (t ^ 32))
THROUGH_SHARED(shared16_broadcast, float4, t, t / 32)
THROUGH_SHARED(shared16_pairs, float4, t, t / 2)
THROUGH_SHARED(shared16_pairs_stride, float4, t, t / 2 * 2)
THROUGH_SHARED(shared16_four_rows, float4, t, t / 8 * 8)

__global__ void copy_2d(const float* in, float* out, int n) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < n && y < n) out[y * n + x] = in[y * n + x];
}

__global__ void columns_2d(const double* in, double* out, int n) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  out[x * n + y] = in[y * n + x];
}

__global__ void stencil_2d(const float* in, float* out, int n) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y, i = y * n + x;
  if (x > 0 && y > 0 && x < n - 1 && y < n - 1) out[i] = in[i - 1] + in[i + 1] + in[i - n] + in[i + n];
}

__global__ void naive_product(const float* a, float* c, int n) {
  const int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y;
  float sum = 0;
  for (int k = 0; k < n; ++k) sum += a[y * n + k] * a[k * n + x];
  c[y * n + x] = sum;
}

__global__ void tiled_product(const float* a, float* c, int n) {
  __shared__ float left[16][16], right[16][16];
  const int tx = threadIdx.x, ty = threadIdx.y, x = blockIdx.x * 16 + tx, y = blockIdx.y * 16 + ty;
  float sum = 0;
  for (int start = 0; start < n; start += 16) {
    left[ty][tx] = a[y * n + start + tx];
    right[tx][ty] = a[(start + ty) * n + x];
    __syncthreads();
    for (int k = 0; k < 16; ++k) sum += left[ty][k] * right[tx][k];
    __syncthreads();
  }
  c[y * n + x] = sum;
}

__global__ void grid_stride(const float* in, float* out, int n) {
  for (int i = INDEX; i < n; i += gridDim.x * blockDim.x) out[i] = 2 * in[i];
}

__global__ void own_chunk(const float* in, float* out, int length) {
  float sum = 0;
  for (int k = 0; k < length; ++k) sum += in[INDEX * length + k];
  out[INDEX] = sum;
}

__global__ void uneven_loop(const float* in, float* out) {
  float sum = 0;
#pragma unroll 1
  for (int k = 0; k < threadIdx.x % 7; ++k) {
    if ((k + threadIdx.x) % 3 == 0) sum += in[k * 4096 + INDEX];
  }
  out[INDEX] = sum;
}

__global__ void uneven_unrolled(const float* in, float* out) {
  float sum = 0;
  for (int k = 0; k < threadIdx.x; ++k) sum += in[k * 4096 + INDEX];
  out[INDEX] = sum;
}

__global__ void partial_warps(const float* in, float* out) { out[INDEX] = in[INDEX]; }
__global__ void tiny_blocks(const double* in, double* out) { out[INDEX] = in[INDEX]; }
__global__ void whole_points(const Point* in, Point* out) { out[INDEX] = in[INDEX]; }
__global__ void whole_pairs(const Pair* in, Pair* out) { out[INDEX] = in[INDEX]; }

__global__ void vector_members(const float4* in, float2* out) {
  const float4 v = in[INDEX];
  out[INDEX] = make_float2(v.x + v.y, v.z * v.w);
}

__global__ void both_branches(const float* in, float* out) {
  if (threadIdx.x % 4 == 0) {
    out[INDEX] = sqrtf(in[2 * INDEX]);
  } else {
    atomicAdd(&out[INDEX], in[INDEX + 8]);
  }
}

__constant__ float weights[32];
__global__ void local_and_constant(const int* in, float* out) {
  float own[32];
  for (int k = 0; k < 32; ++k) own[k] = weights[k] + threadIdx.x;
  out[INDEX] = own[(in[INDEX] + threadIdx.x) % 32];
}
}

struct Any {
  void* pointer;
  template <typename T>
  operator T*() const {
    return static_cast<T*>(pointer);
  }
};

int main() {
  Any in, out;
  cudaMalloc(&in.pointer, 1 << 22), cudaMalloc(&out.pointer, 1 << 22);
  cudaMemset(in.pointer, 0, 1 << 22);
#define RUN(name) name<<<4, 128>>>(in, out)
  RUN(shared1_linear), RUN(shared2_stride), RUN(shared4_broadcast);
  RUN(shared8_linear), RUN(shared8_stride2), RUN(shared8_stride8), RUN(shared8_broadcast), RUN(shared8_pairs);
  RUN(shared8_pairs_stride), RUN(shared8_halves), RUN(shared8_two_rows), RUN(shared8_mixed_halves);
  RUN(shared16_linear), RUN(shared16_stride2), RUN(shared16_stride8), RUN(shared16_broadcast), RUN(shared16_pairs);
  RUN(shared16_pairs_stride), RUN(shared16_four_rows);
  const dim3 tile(16, 16), grid(4, 4);
  copy_2d<<<grid, tile>>>(in, out, 61);
  columns_2d<<<grid, dim3(8, 8)>>>(in, out, 32);
  stencil_2d<<<grid, tile>>>(in, out, 64);
  naive_product<<<grid, tile>>>(in, out, 64);
  tiled_product<<<grid, tile>>>(in, out, 64);
  grid_stride<<<6, 96>>>(in, out, 10001);
  own_chunk<<<4, 128>>>(in, out, 5);
  RUN(uneven_loop), RUN(uneven_unrolled);
  partial_warps<<<9, 45>>>(in, out);
  tiny_blocks<<<20, 5>>>(in, out);
  RUN(whole_points), RUN(whole_pairs), RUN(vector_members), RUN(both_branches), RUN(local_and_constant);
  cudaFree(in.pointer), cudaFree(out.pointer);
}
