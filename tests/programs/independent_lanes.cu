// Lanes of one warp that wait for each other, which only independent scheduling allows.
#include <cstdio>

__global__ void first_waits_for_last(volatile int* flag, int* out) {
  if (threadIdx.x == 0) {
    while (*flag == 0) {
    }
    *out = *flag;
  } else if (threadIdx.x == 31) {
    *flag = 42;
  }
}

__global__ void ticket_lock(unsigned* next, volatile unsigned* serving, volatile int* out) {
  const unsigned ticket = atomicAdd(next, 1);
  while (*serving != ticket) __nanosleep(10);
  *out = *out + 3;
  __threadfence();
  *serving = ticket + 1;
}

__global__ void both_sides(int* out) {
  int value = threadIdx.x;
  if (threadIdx.x % 2) {
    value = __shfl_xor_sync(~0U, value * 100, 1);
  } else {
    value = __shfl_xor_sync(~0U, value + 7, 1) - 1;
  }
  atomicAdd(out, value * threadIdx.x);
}

__device__ __noinline__ int depth_sum(int depth) {
  return depth == 0 ? __popc(__ballot_sync(~0U, 1)) : depth * depth_sum(depth - 1) % 1000;
}

__global__ void recursive_vote(int* out) { atomicAdd(out, depth_sum(threadIdx.x % 4)); }

int main() {
  int* cells;
  cudaMallocManaged(&cells, 8 * sizeof(int));
  cudaMemset(cells, 0, 8 * sizeof(int));
  first_waits_for_last<<<1, 32>>>(cells + 4, cells);
  ticket_lock<<<20, 128>>>((unsigned*)cells + 5, (unsigned*)cells + 6, cells + 1);
  both_sides<<<80, 32>>>(cells + 2);
  recursive_vote<<<1, 64>>>(cells + 3);
  cudaDeviceSynchronize();
  printf("%d %d %d %d\n", cells[0], cells[1], cells[2], cells[3]);
}
