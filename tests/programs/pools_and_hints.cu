// Memory pools, and calls that only tune or annotate.
#include <cuda_profiler_api.h>
#include <nvtx3/nvToolsExt.h>

#include "status.cuh"

__global__ void fill(int* x, int value) { x[threadIdx.x] = value; }

void usage(cudaMemPool_t pool) {
  unsigned long long now = 0, most = 0, reserved = 0;
  cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &now);
  cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &most);
  cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReservedMemCurrent, &reserved);
  printf("%llu used, %llu at most, %d\n", now, most, reserved >= now);
}

int main() {
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaMemPool_t usual, own, current;
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned, properties.location = {cudaMemLocationTypeDevice, 0};
  STATUS(cudaDeviceGetDefaultMemPool(&usual, 0));
  STATUS(cudaMemPoolCreate(&own, &properties));
  unsigned long long threshold = 1 << 30, zero = 0;
  cudaMemPoolSetAttribute(own, cudaMemPoolAttrReleaseThreshold, &threshold);
  threshold = 0, cudaMemPoolGetAttribute(own, cudaMemPoolAttrReleaseThreshold, &threshold);
  printf("threshold %llu\n", threshold);
  int *a, *b, *c;
  STATUS(cudaMallocFromPoolAsync(&a, 4096, own, stream));
  cudaMallocAsync(&b, 1024, stream);
  STATUS(cudaDeviceSetMemPool(0, own));
  cudaDeviceGetMemPool(&current, 0), cudaMallocAsync(&c, 2048, stream);
  printf("current %d\n", current == own);
  usage(usual), usage(own);
  cudaFreeAsync(a, stream), cudaStreamSynchronize(stream), cudaFree(c);
  STATUS(cudaMemPoolSetAttribute(own, cudaMemPoolAttrUsedMemHigh, &zero));
  STATUS(cudaMemPoolSetAttribute(own, cudaMemPoolAttrUsedMemCurrent, &zero));
  STATUS(cudaMemPoolTrimTo(own, 0));
  STATUS(cudaMemPoolDestroy(own));
  STATUS(cudaMemPoolDestroy(usual));
  cudaDeviceGetMemPool(&current, 0);
  printf("usual %d\n", current == usual);

  STATUS(cudaProfilerStart());
  nvtxRangePushA("fill"), nvtxMarkA("now");
  cudaStreamAttrValue hint{}, told{};
  hint.accessPolicyWindow = {b, 1024, 0.5f, cudaAccessPropertyPersisting, cudaAccessPropertyStreaming};
  STATUS(cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, 0));
  STATUS(cudaStreamSetAttribute(stream, cudaStreamAttributeAccessPolicyWindow, &hint));
  cudaStreamGetAttribute(stream, cudaStreamAttributeAccessPolicyWindow, &told);
  const cudaLaunchConfig_t launch{dim3(1), dim3(4), 0, stream};
  STATUS(cudaLaunchKernelEx(&launch, fill, b, 7.9));
  int host[4];
  cudaMemcpy(host, b, sizeof host, cudaMemcpyDeviceToHost);
  printf("%d %g\n", host[3], told.accessPolicyWindow.hitRatio);
  nvtxRangePop();
  STATUS(cudaCtxResetPersistingL2Cache());
  STATUS(cudaProfilerStop());
  STATUS(cudaDeviceGetP2PAttribute(host, cudaDevP2PAttrAccessSupported, 0, 0));
  cudaFree(b);
}
