"""Fills a 188^4 int16 tensor by a kernel and sums it, first dense and then packed, and times each step."""

import sys

import anywarp as aw

N = int(sys.argv[1]) if len(sys.argv) > 1 else 188
module = aw.Module("""
#include <anywarp/packed.cuh>

__device__ int16_t component(int i, int j, int k, int l) { return (i + j + k + l) % 7; }

__global__ void fill_dense(int16_t* tensor, int n) {
  const int64_t row = (int64_t{blockIdx.z} * n + blockIdx.y) * n + blockIdx.x;
  tensor[row * n + threadIdx.x] = component(blockIdx.z, blockIdx.y, blockIdx.x, threadIdx.x);
}

__global__ void fill_packed(int16_t* values, int n) {
  const int i = threadIdx.x, j = blockIdx.x, k = blockIdx.y, l = blockIdx.z;
  if (i <= j && j <= k && k <= l) values[anywarp::packed_slot(i, j, k, l).index] = component(i, j, k, l);
}
""")


def show(step: str, timing: aw.Timing) -> None:
    """Print one step's time. `benchmark` waits for the device; a clock around a launch would see only its start."""
    print(f"{step:12}{timing.total}, after {timing.compile:.2f} s of compiling")


dense, packed = aw.empty((N,) * 4, aw.int16), aw.packed.zeros(N, 4, aw.int16)
print(f"{N}^4 on {dense.device.name}: {dense.size:,} values dense, {packed.values.size:,} packed")
show("fill dense", aw.benchmark(module["fill_dense"][(N, N, N), N], dense, N, repeat=3, warmup=1))
show("sum dense", aw.benchmark(dense.sum, repeat=3, warmup=1))
show("fill packed", aw.benchmark(module["fill_packed"][(N, N, N), N], packed.values, N, repeat=3, warmup=1))
show("sum packed", aw.benchmark(packed.sum, repeat=3, warmup=1))
print(f"sums: {dense.sum()} and {packed.sum()}")
