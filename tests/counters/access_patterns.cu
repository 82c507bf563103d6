// One launch per access pattern. access_patterns.csv holds what an H100's hardware counters read for each.
struct Particle {
  float x, y, z;
};
#define INDEX (blockIdx.x * blockDim.x + threadIdx.x)

extern "C" {
__global__ void coalesced(const float* in, float* out) { out[INDEX] = in[INDEX]; }
__global__ void offset_by_one(const float* in, float* out) { out[INDEX] = in[INDEX + 1]; }
__global__ void stride_two(const float* in, float* out) { out[INDEX] = in[INDEX * 2]; }
__global__ void stride_32(const float* in, float* out) { out[INDEX * 32] = in[INDEX * 32]; }
__global__ void broadcast(const float* in, float* out) { out[INDEX] = in[blockIdx.x]; }
__global__ void struct_member(const Particle* in, float* out) { out[INDEX] = in[INDEX].y; }
__global__ void vector_load(const float4* in, float4* out) { out[INDEX] = in[INDEX]; }
__global__ void odd_lanes(const float* in, float* out) {
  if (INDEX % 2) out[INDEX] = in[INDEX];
}
__global__ void transpose_naive(const float* in, float* out, int n) {
  const int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 32 + threadIdx.y;
  out[x * n + y] = in[y * n + x];
}
}

template <int Pad>
__device__ void transposeTile(const float* in, float* out, int n) {
  __shared__ float tile[32][32 + Pad];
  tile[threadIdx.y][threadIdx.x] = in[(blockIdx.y * 32 + threadIdx.y) * n + blockIdx.x * 32 + threadIdx.x];
  __syncthreads();
  out[(blockIdx.x * 32 + threadIdx.y) * n + blockIdx.y * 32 + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}

extern "C" {
__global__ void transpose_tiled(const float* in, float* out, int n) { transposeTile<0>(in, out, n); }
__global__ void transpose_padded(const float* in, float* out, int n) { transposeTile<1>(in, out, n); }
__global__ void reduce_interleaved(const float* in, float* out) {
  __shared__ float partial[256];
  partial[threadIdx.x] = in[INDEX];
  for (unsigned step = 1; step < blockDim.x; step *= 2) {
    __syncthreads();
    const unsigned i = 2 * step * threadIdx.x;
    if (i < blockDim.x) partial[i] += partial[i + step];
  }
  if (threadIdx.x == 0) out[blockIdx.x] = partial[0];
}
}

int main() {
  const int n = 256, bytes = 1 << 22;
  float *in, *out;
  cudaMalloc(&in, bytes), cudaMalloc(&out, bytes);
  cudaMemset(in, 0, bytes);
  coalesced<<<64, 256>>>(in, out);
  offset_by_one<<<64, 256>>>(in, out);
  stride_two<<<64, 256>>>(in, out);
  stride_32<<<64, 256>>>(in, out);
  broadcast<<<64, 256>>>(in, out);
  struct_member<<<64, 256>>>((Particle*)in, out);
  vector_load<<<64, 256>>>((float4*)in, (float4*)out);
  odd_lanes<<<64, 256>>>(in, out);
  const dim3 grid(n / 32, n / 32), block(32, 32);
  transpose_naive<<<grid, block>>>(in, out, n);
  transpose_tiled<<<grid, block>>>(in, out, n);
  transpose_padded<<<grid, block>>>(in, out, n);
  reduce_interleaved<<<64, 256>>>(in, out);
  cudaFree(in), cudaFree(out);
}
