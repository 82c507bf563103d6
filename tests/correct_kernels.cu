// Correct kernels for test_check_mutants.py, which takes out each barrier, fence, atomic and GUARD in turn.
// All are launched with 4 blocks of 64 threads. `in` has N small numbers, and `out` N zeros.
#define GUARD(condition) (condition)
constexpr int N = 250, T = 64;
#define INDEX const int t = threadIdx.x, i = blockIdx.x * T + t

__global__ void tree_sum(const int* in, int* out) {
  INDEX;
  __shared__ int part[T];
  part[t] = GUARD(i < N) ? in[i] : 0;
  __syncthreads();
  for (int step = T / 2; step > 0; step /= 2) {
    if (GUARD(t < step)) part[t] += part[t + step];
    __syncthreads();
  }
  if (t == T - 1) atomicAdd(out, part[0]);
}

__global__ void warp_sum(const int* in, int* out) {
  INDEX;
  __shared__ int part[T];
  int sum = GUARD(i < N) ? in[i] : 0;
  for (int step = 16; step > 0; step /= 2) {
    part[t] = sum;
    __syncwarp();
    sum += part[t ^ step];
    __syncwarp();
  }
  if (t % 32 == 0) atomicAdd(out, sum);
}

__global__ void stepwise_scan(const int* in, int* out) {
  INDEX;
  __shared__ int sums[T];
  sums[t] = GUARD(i < N) ? in[i] : 0;
  for (int step = 1; step < T; step *= 2) {
    __syncthreads();
    const int left = GUARD(t >= step) ? sums[t - step] : 0;
    __syncthreads();
    sums[t] += left;
  }
  if (GUARD(i < N)) out[i] = sums[t];
}

__device__ int ready[4];
__global__ void chained_scan(const int* in, int* out) {
  __shared__ int before;
  if (GUARD(threadIdx.x == 0)) {
    while (blockIdx.x > 0 && *(volatile int*)&ready[blockIdx.x - 1] == 0) {
    }
    __threadfence();
    before = GUARD(blockIdx.x > 0) ? out[blockIdx.x - 1] : 0;
    out[blockIdx.x] = before + in[blockIdx.x];
    __threadfence();
    atomicExch(&ready[blockIdx.x], 1);
  }
  __syncthreads();
  if (threadIdx.x < 8) out[8 * (blockIdx.x + 1) + threadIdx.x] = before;
}

__global__ void transpose(const int* in, int* out) {
  constexpr int kSide = 15;
  __shared__ int tile[8][9];
  const int x = threadIdx.x % 8, y = threadIdx.x / 8, left = blockIdx.x % 2 * 8, top = blockIdx.x / 2 * 8;
  if (left + x < kSide && GUARD(top + y < kSide)) tile[y][x] = (in + N - kSide * kSide)[(top + y) * kSide + left + x];
  __syncthreads();
  if (GUARD(top + x < kSide) && GUARD(left + y < kSide)) out[(left + y) * kSide + top + x] = 2 * tile[x][y];
}

__global__ void histogram(const int* in, int* out) {
  INDEX;
  __shared__ int bins[10];
  if (GUARD(t < 10)) bins[t] = 0;
  __syncthreads();
  if (GUARD(i < N)) atomicAdd(&bins[in[i]], 1);
  __syncthreads();
  if (GUARD(t < 10)) atomicAdd(&out[t], bins[t]);
}

__global__ void tiled_product(const int* in, int* out) {
  __shared__ int left[8][8], right[8][8];
  const int x = threadIdx.x % 8, y = threadIdx.x / 8;
  int sum = 0;
  for (int start = 0; start < 16; start += 8) {
    left[y][x] = in[y * 16 + start + x];
    right[y][x] = in[(start + y) * 8 + x];
    __syncthreads();
    for (int k = 0; k < 8; ++k) sum += left[y][k] * right[k][x];
    __syncthreads();
  }
  if (GUARD(blockIdx.x < 3)) out[blockIdx.x * T + threadIdx.x] = sum;
}

__global__ void stencil(const int* in, int* out) {
  INDEX;
  __shared__ int halo[T + 2];
  halo[t + 1] = GUARD(i < N) ? in[i] : 0;
  if (GUARD(t == 0)) halo[0] = GUARD(i > 0) ? in[i - 1] : 0;
  if (GUARD(t == T - 1)) halo[T + 1] = GUARD(i + 1 < N) ? in[i + 1] : 0;
  __syncthreads();
  if (GUARD(i < N)) out[i] = halo[t] + halo[t + 1] + halo[t + 2];
}

__global__ void bitonic_sort(const int* in, int* out) {
  INDEX;
  __shared__ int keys[T];
  keys[t] = GUARD(i < N) ? in[i] : 99;
  for (int size = 2; size <= T; size *= 2) {
    for (int step = size / 2; step > 0; step /= 2) {
      __syncthreads();
      if (!GUARD((t & step) == 0)) continue;
      const int own = keys[t], other = keys[t ^ step];
      if ((own > other) == ((t & size) == 0)) keys[t] = other, keys[t ^ step] = own;
    }
  }
  __syncthreads();
  if (GUARD(i < N)) out[i] = keys[t];
}

// One level of a breadth-first search: vertex v has edges to in[v] and in[v] + 1, and `out` marks those reached.
__device__ int queue[11], queued;
__global__ void frontier(const int* in, int* out) {
  INDEX;
  if (!GUARD(i < N)) return;
  for (int next = in[i]; next <= in[i] + 1; ++next) {
    if (GUARD(atomicCAS(&out[next], 0, 1) == 0)) queue[atomicAdd(&queued, 1)] = next;
  }
}

__global__ void compact(const int* in, int* out) {
  INDEX;
  __shared__ int kept, start;
  if (t == 0) kept = 0;
  __syncthreads();
  const int slot = GUARD(i < N) && in[i] > 4 ? atomicAdd(&kept, 1) : -1;
  __syncthreads();
  if (GUARD(t == 0)) start = atomicAdd(out, kept);
  __syncthreads();
  if (GUARD(slot >= 0)) out[1 + start + slot] = i;
}

__device__ int lock, tickets;
__global__ void locked_maximum(const int* in, int* out) {
  INDEX;
  if (!GUARD(i < N)) return;
  while (atomicCAS(&lock, 0, 1) != 0) {
  }
  __threadfence();
  out[0] = max(out[0], in[i]);
  __threadfence();
  atomicExch(&lock, 0);
}

__global__ void last_block_finishes(const int* in, int* out) {
  if (!GUARD(threadIdx.x == 0)) return;
  out[1 + blockIdx.x] = in[blockIdx.x];
  __threadfence();
  if (!GUARD(atomicAdd(&tickets, 1) == 3)) return;
  __threadfence();
  out[0] = out[1] + out[2] + out[3] + out[4];
}
