// More of Thrust, CUB's device and warp algorithms, and libcu++.
#include <thrust/copy.h>
#include <thrust/device_vector.h>
#include <thrust/extrema.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/reduce.h>
#include <thrust/sort.h>
#include <thrust/unique.h>
#include <cub/block/block_scan.cuh>
#include <cub/device/device_histogram.cuh>
#include <cub/warp/warp_reduce.cuh>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/std/array>
#include <cuda/std/complex>

#include "status.cuh"

__global__ void together(int* out) {
  __shared__ cub::BlockScan<int, 96>::TempStorage for_scan;
  __shared__ cub::WarpReduce<float>::TempStorage for_warps[3];
  __shared__ alignas(8) char room[sizeof(cuda::barrier<cuda::thread_scope_block>)];
  __shared__ int sums[96];
  auto& barrier = *reinterpret_cast<cuda::barrier<cuda::thread_scope_block>*>(room);
  const int t = threadIdx.x;
  if (t == 0) init(&barrier, 96);
  __syncthreads();
  cub::BlockScan<int, 96>(for_scan).ExclusiveSum(t, sums[t]);
  barrier.arrive_and_wait();
  const float total = cub::WarpReduce<float>(for_warps[t / 32]).Sum(sums[95 - t]);
  if (t % 32 == 0) cuda::atomic_ref<int, cuda::thread_scope_device>(out[0]).fetch_add(total);
  cuda::atomic_ref<int, cuda::thread_scope_block>(out[1]).fetch_max(sums[t], cuda::memory_order_relaxed);
  const cuda::std::array<cuda::std::complex<float>, 2> z{{{1, 2}, {3, float(t)}}};
  if (t == 4) out[2] = (z[0] * z[1]).imag();
}

int main() {
  constexpr int n = 30000;
  thrust::device_vector<int> keys(n), groups(n);
  thrust::device_vector<double> values(n), totals(n);
  const thrust::counting_iterator<int> all(0);
  thrust::transform(all, all + n, keys.begin(), [] __host__ __device__(int i) { return i * 7919 % 101; });
  thrust::copy(all, all + n, values.begin());
  thrust::stable_sort_by_key(keys.begin(), keys.end(), values.begin());
  const int count =
      thrust::reduce_by_key(keys.begin(), keys.end(), values.begin(), groups.begin(), totals.begin()).first -
      groups.begin();
  printf("%d groups, %.0f, largest %d\n", count, double(totals[50]),
         int(thrust::max_element(totals.begin(), totals.end()) - totals.begin()));

  int* out = managed<int>(4);
  size_t bytes = 0;
  void* scratch = nullptr;
  for (int pass = 0; pass < 2; ++pass) {
    cub::DeviceHistogram::HistogramEven(scratch, bytes, keys.data().get(), out, 5, 0, 90, n);
    if (!scratch) cudaMalloc(&scratch, bytes);
  }
  print("histogram", out, 4);
  const auto odd =
      thrust::copy_if(keys.begin(), keys.end(), groups.begin(), [] __host__ __device__(int k) { return k % 2; });
  thrust::sort(groups.begin(), odd,
               [] __host__ __device__(int a, int b) { return a % 10 * 1000 + a < b % 10 * 1000 + b; });
  printf("%d in the middle\n", int(groups[7000]));
  printf("%d distinct\n", int(thrust::unique(groups.begin(), odd) - groups.begin()));
  out[0] = out[1] = 0;
  together<<<1, 96>>>(out);
  print("together", out, 3);
  cudaFree(out), cudaFree(scratch);
}
