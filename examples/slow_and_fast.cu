// The same work done in slower and faster ways. `anywarp profile` tells why they differ.
#include <cstdio>

constexpr int kSide = 4096, kCount = kSide * kSide;

__global__ void transpose_naive(const float* in, float* out) {
  const int x = blockIdx.x * 32 + threadIdx.x;
  for (int y = blockIdx.y * 32 + threadIdx.y; y < blockIdx.y * 32 + 32; y += 8) out[x * kSide + y] = in[y * kSide + x];
}

template <int Padding>
__global__ void transpose_tiled(const float* in, float* out) {
  __shared__ float tile[32][32 + Padding];
  const int left = blockIdx.x * 32, top = blockIdx.y * 32, x = threadIdx.x;
  for (int y = threadIdx.y; y < 32; y += 8) tile[y][x] = in[(top + y) * kSide + left + x];
  __syncthreads();
  for (int y = threadIdx.y; y < 32; y += 8) out[(left + y) * kSide + top + x] = tile[x][y];
}

__global__ void sum_divergent(const float* in, float* out) {
  __shared__ float part[256];
  const unsigned t = threadIdx.x;
  part[t] = in[blockIdx.x * 256 + t];
  for (unsigned step = 1; step < blockDim.x; step *= 2) {
    __syncthreads();
    if (t % (2 * step) == 0) part[t] += part[t + step];
  }
  if (t == 0) out[blockIdx.x] = part[0];
}

__global__ void sum_strided(const float* in, float* out) {
  __shared__ float part[256];
  const unsigned t = threadIdx.x;
  part[t] = in[blockIdx.x * 256 + t];
  for (unsigned step = 1; step < blockDim.x; step *= 2) {
    __syncthreads();
    const unsigned i = 2 * step * t;
    if (i < blockDim.x) part[i] += part[i + step];
  }
  if (t == 0) out[blockIdx.x] = part[0];
}

__global__ void sum_sequential(const float* in, float* out) {
  __shared__ float part[256];
  const unsigned t = threadIdx.x;
  part[t] = in[blockIdx.x * 256 + t];
  for (unsigned step = blockDim.x / 2; step > 0; step /= 2) {
    __syncthreads();
    if (t < step) part[t] += part[t + step];
  }
  if (t == 0) out[blockIdx.x] = part[0];
}

__global__ void histogram_global(const float* in, unsigned* bins) {
  for (int i = blockIdx.x * 256 + threadIdx.x; i < kCount; i += gridDim.x * 256) atomicAdd(&bins[int(in[i])], 1);
}

__global__ void histogram_shared(const float* in, unsigned* bins) {
  __shared__ unsigned own[256];
  own[threadIdx.x] = 0;
  __syncthreads();
  for (int i = blockIdx.x * 256 + threadIdx.x; i < kCount; i += gridDim.x * 256) atomicAdd(&own[int(in[i])], 1);
  __syncthreads();
  atomicAdd(&bins[threadIdx.x], own[threadIdx.x]);
}

__global__ void fill(float* values) {
  const unsigned i = blockIdx.x * 256 + threadIdx.x, mixed = i * 2654435761U;
  values[i] = (mixed ^ mixed >> 15) * 2246822519U >> 24;
}

int main() {
  float *in, *out;
  unsigned* bins;
  cudaMalloc(&in, kCount * sizeof(float));
  cudaMalloc(&out, kCount * sizeof(float));
  cudaMalloc(&bins, 256 * sizeof(unsigned));
  cudaMemset(bins, 0, 256 * sizeof(unsigned));
  fill<<<kCount / 256, 256>>>(in);
  const dim3 tiles(kSide / 32, kSide / 32), rows(32, 8);
  transpose_naive<<<tiles, rows>>>(in, out);
  transpose_tiled<0><<<tiles, rows>>>(in, out);
  transpose_tiled<1><<<tiles, rows>>>(in, out);
  sum_divergent<<<kCount / 256, 256>>>(in, out);
  sum_strided<<<kCount / 256, 256>>>(in, out);
  sum_sequential<<<kCount / 256, 256>>>(in, out);
  histogram_global<<<1024, 256>>>(in, bins);
  histogram_shared<<<1024, 256>>>(in, bins);
  unsigned counts[256];
  cudaMemcpy(counts, bins, sizeof counts, cudaMemcpyDeviceToHost);
  printf("%u values fell into the first bin, twice\n", counts[0] / 2);
  cudaFree(in);
  cudaFree(out);
  cudaFree(bins);
}
