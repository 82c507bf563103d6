// What depends on how warps and blocks are scheduled, in the forms that the SIMD engine takes too.
#include <cstdio>

// The textbook's last steps, with no barrier.
__global__ void volatile_sum(const int* in, int* out) {
  __shared__ int partial[64];
  const int t = threadIdx.x;
  partial[t] = in[t];
  __syncthreads();
  if (t < 32) {
    volatile int* v = partial;
    v[t] += v[t + 32];
    v[t] += v[t + 16];
    v[t] += v[t + 8];
    v[t] += v[t + 4];
    v[t] += v[t + 2];
    v[t] += v[t + 1];
  }
  if (t == 0) *out = partial[0];
}

__global__ void volatile_scan(const int* in, int* out) {
  __shared__ volatile int running[32];
  const int t = threadIdx.x;
  running[t] = in[t];
  for (int distance = 1; distance < 32; distance *= 2) {
    if (t >= distance) running[t] += running[t - distance];
  }
  if (t == 0) *out = running[31] * 100 + running[9];
}

__global__ void reconverge(const int* in, int* out) {
  int steps = 0;
  for (int i = 0; i < threadIdx.x % 5; ++i) steps += in[i];
  __syncwarp();
  if (threadIdx.x % 4 == 1) atomicAdd(out, __popc(__activemask()) + steps);
}

// Each block waits for the one before, as single-pass scans do.
__global__ void chain(volatile int* totals, int* out) {
  __shared__ int before;
  if (threadIdx.x == 0) {
    before = 0;
    if (blockIdx.x > 0) {
      while (totals[blockIdx.x - 1] == 0) {
      }
      before = totals[blockIdx.x - 1];
    }
    totals[blockIdx.x] = before + blockIdx.x + 1;
  }
  __syncthreads();
  if (threadIdx.x == 40 && blockIdx.x == gridDim.x - 1) *out = before;
}

// The first warp waits for the last.
__global__ void hand_over(int* out) {
  __shared__ volatile int turn, sum;
  if (threadIdx.x == 0) turn = blockDim.x / 32 - 1, sum = 0;
  __syncthreads();
  while (turn != threadIdx.x / 32) {
  }
  __syncwarp();
  if (threadIdx.x % 32 == 0) {
    sum = sum * 10 + turn;
    turn = turn - 1;
  }
  __syncthreads();
  *out = sum;
}

// A barrier for all blocks, made by hand: more of them than there are cores must be resident.
__global__ void meet_all(int* arrived, int* out) {
  if (threadIdx.x == 0) {
    atomicAdd(arrived, 1);
    while (*(volatile int*)arrived < gridDim.x) {
    }
  }
  __syncthreads();
  atomicAdd(out, *(volatile int*)arrived);
}

__global__ void leave_early(const int* in, int* out) {
  __shared__ int copy[70];
  if (threadIdx.x >= 70) return;
  copy[threadIdx.x] = in[threadIdx.x % 64] + threadIdx.x;
  const int present = __syncthreads_count(1);
  atomicAdd(out, copy[69 - threadIdx.x] + present);
}

int main() {
  int *ones, *scratch, *out;
  cudaMallocManaged(&ones, 64 * sizeof(int));
  cudaMallocManaged(&scratch, 512 * sizeof(int));
  cudaMallocManaged(&out, 7 * sizeof(int));
  for (int i = 0; i < 64; ++i) ones[i] = 1;
  cudaMemset(scratch, 0, 512 * sizeof(int));
  cudaMemset(out, 0, 7 * sizeof(int));
  volatile_sum<<<1, 64>>>(ones, out);
  volatile_scan<<<1, 32>>>(ones, out + 1);
  reconverge<<<1, 64>>>(ones, out + 2);
  chain<<<500, 64>>>(scratch, out + 3);
  hand_over<<<1, 160>>>(out + 4);
  meet_all<<<40, 64>>>(scratch + 500, out + 5);
  leave_early<<<1, 128>>>(ones, out + 6);
  cudaDeviceSynchronize();
  for (int i = 0; i < 7; ++i) printf("%d\n", out[i]);
}
