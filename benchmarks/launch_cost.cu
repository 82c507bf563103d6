// Times 100,000 launches of one thread. Run it on each device: anywarp run --device D launch_cost.cu
#include <algorithm>
#include <chrono>
#include <cstdio>

__global__ void increment(int* count) { ++*count; }

int main() {
  constexpr int kLaunches = 100000, kRounds = 5;
  int *count, found = 0;
  double times[kRounds];
  cudaMalloc(&count, sizeof *count);
  cudaMemset(count, 0, sizeof *count);
  for (double& time : times) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < kLaunches; ++i) increment<<<1, 1>>>(count);
    cudaDeviceSynchronize();
    time = std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
  }
  cudaMemcpy(&found, count, sizeof found, cudaMemcpyDeviceToHost);
  cudaFree(count);
  std::sort(times, times + kRounds);
  printf("%d launches: %.1f ms, the median of %d rounds\n", kLaunches, times[kRounds / 2], kRounds);
  return found != kLaunches * kRounds;
}
