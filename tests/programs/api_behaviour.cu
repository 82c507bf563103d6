// What the runtime API returns when it is used rightly and wrongly. Wrong on purpose: not for the checker.
#include <cstdio>

#define SHOW(...) (printf("%s: %s\n", #__VA_ARGS__, cudaGetErrorName(__VA_ARGS__)), cudaGetLastError())
#define LAUNCH(...) ((__VA_ARGS__), cudaGetLastError())

__constant__ int table[4];
__device__ int counter = 3;

__global__ void bump(int* p) { atomicAdd(p, 1); }
__global__ void __launch_bounds__(64) bounded() {}
__global__ void wait_for(volatile int* flag) {
  while (*flag == 0) {
  }
}
__global__ void with_shared(int* p) {
  __shared__ int fixed[256];
  extern __shared__ int rest[];
  fixed[threadIdx.x] = rest[20000] = 1;
  __syncthreads();
  *p = fixed[0] + rest[20000];
}

int type_of(const void* pointer) {
  cudaPointerAttributes attributes;
  cudaPointerGetAttributes(&attributes, pointer);
  return attributes.type;
}

void memory(int* device, int* pinned) {
  int host[16] = {}, *managed, *other;
  void* untyped;
  size_t pitch;
  cudaMallocManaged(&managed, 64);
  SHOW(cudaMalloc(&other, 0));
  SHOW(cudaMallocManaged(&other, 0));
  SHOW(cudaMalloc(nullptr, 4));
  SHOW(cudaFree(device + 1));
  SHOW(cudaFree(pinned));
  SHOW(cudaFreeHost(device));
  SHOW(cudaFreeHost(host));
  SHOW(cudaMemcpy(host, device, 64, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(device, host, 64, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy(device, host, 64, cudaMemcpyDeviceToDevice));
  SHOW(cudaMemcpy(host, device, 64, cudaMemcpyHostToHost));
  SHOW(cudaMemcpy(device, device + 8, 16, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(pinned, device, 64, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(host, host + 8, 16, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(device, host, 64, cudaMemcpyKind(7)));
  SHOW(cudaMemcpy(device, nullptr, 64, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy2D(device, 8, host, 16, 16, 2, cudaMemcpyHostToDevice));
  SHOW(cudaMemset(host, 0, 64));
  SHOW(cudaMemset(device, 0, 65));
  SHOW(cudaMemset(pinned, 0, 64));
  SHOW(cudaMemcpyToSymbol(table, host, 20));
  SHOW(cudaMemcpyToSymbol(host, host, 4));
  SHOW(cudaMemcpyToSymbol("table", host, 4));
  SHOW(cudaMemcpyToSymbol(table, host, 4, 0, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpyFromSymbol(device, counter, 4, 0, cudaMemcpyDeviceToDevice));
  SHOW(cudaHostGetDevicePointer(&untyped, host, 0));
  printf("types %d %d %d %d\n", type_of(host), type_of(pinned + 1), type_of(device + 1), type_of(managed));
  int* own = static_cast<int*>(calloc(4096, 4));
  SHOW(cudaHostUnregister(own));
  SHOW(cudaHostRegister(own, 4096, cudaHostRegisterMapped));
  SHOW(cudaHostRegister(own, 4096, cudaHostRegisterMapped));
  SHOW(cudaHostGetDevicePointer(&other, own, 0));
  bump<<<2, 3>>>(other);
  cudaDeviceSynchronize();
  printf("mapped %d\n", own[0]);
  SHOW(cudaHostUnregister(own));
  SHOW(cudaMemPrefetchAsync(managed, 64, cudaMemLocation{cudaMemLocationTypeDevice, 0}, 0));
  SHOW(cudaMemAdvise(device, 64, cudaMemAdviseSetReadMostly, cudaMemLocation{cudaMemLocationTypeDevice, 0}));
  cudaMallocPitch(&other, &pitch, 513, 3);
  cudaMemset2D(other, pitch, 1, 8, 3);
  cudaMemcpy2D(host, 4, other + 1, pitch, 4, 3, cudaMemcpyDeviceToHost);
  printf("pitch %zu, %x %x\n", pitch, host[0], host[2]);
  cudaFree(other);
  SHOW(cudaFree(other));
}

void streams(int* device, int* pinned) {
  cudaStream_t blocked, free_running;
  cudaEvent_t start, stop, untimed;
  float ms;
  cudaStreamCreateWithFlags(&blocked, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&free_running, cudaStreamNonBlocking);
  cudaEventCreate(&start), cudaEventCreate(&stop), cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming);
  SHOW(cudaEventQuery(start));
  SHOW(cudaEventElapsedTime(&ms, start, stop));
  *pinned = 0;
  cudaEventRecord(start, blocked);
  wait_for<<<1, 1, 0, blocked>>>(pinned);
  cudaEventRecord(stop, blocked);
  cudaEventRecord(untimed, free_running);
  SHOW(cudaStreamSynchronize(free_running));
  const cudaError_t busy = cudaStreamQuery(blocked);
  printf("%s, and the last error is %s\n", cudaGetErrorName(busy), cudaGetErrorName(cudaGetLastError()));
  SHOW(cudaEventElapsedTime(&ms, start, stop));
  *pinned = 1;
  SHOW(cudaEventSynchronize(stop));
  SHOW(cudaEventElapsedTime(&ms, start, untimed));
  SHOW(cudaStreamDestroy(nullptr));
  cudaStreamAddCallback(
      blocked, [](cudaStream_t, cudaError_t status, void*) { printf("callback %d\n", status); }, nullptr, 0);
  cudaStreamSynchronize(blocked);

  // The default stream and a blocking one wait for each other, and pageable memory may be reused at once.
  cudaStream_t ordinary;
  cudaStreamCreate(&ordinary);
  int value = 10;
  bump<<<300, 100>>>(device);
  cudaMemcpyAsync(device, &value, 4, cudaMemcpyHostToDevice, ordinary);
  value = -1;
  bump<<<1, 5, 0, ordinary>>>(device);
  bump<<<1, 2, 0, cudaStreamPerThread>>>(device + 1);
  cudaMemcpy(&value, device, 4, cudaMemcpyDeviceToHost);
  printf("ordered %d\n", value);
}

void captures(int* device) {
  cudaStream_t first, second;
  cudaEvent_t fork, join;
  cudaGraph_t graph;
  cudaGraphExec_t runnable;
  cudaStreamCreate(&first), cudaStreamCreate(&second);
  cudaEventCreate(&fork), cudaEventCreate(&join);
  SHOW(cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeGlobal));
  SHOW(cudaStreamEndCapture(first, &graph));
  for (const bool joined : {false, true}) {
    cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal);
    cudaMemsetAsync(device, 0, 4, first);
    cudaEventRecord(fork, first);
    cudaStreamWaitEvent(second, fork);
    bump<<<1, 3, 0, second>>>(device);
    bump<<<1, 4, 0, first>>>(device);
    cudaEventRecord(join, second);
    if (joined) cudaStreamWaitEvent(first, join);
    SHOW(cudaStreamEndCapture(first, &graph));
  }
  size_t nodes = 0;
  int value = 0;
  cudaGraphGetNodes(graph, nullptr, &nodes);
  cudaGraphInstantiate(&runnable, graph, nullptr, nullptr, 0);
  cudaGraphDestroy(graph);
  cudaGraphLaunch(runnable, nullptr);
  cudaMemcpy(&value, device, 4, cudaMemcpyDeviceToHost);
  printf("%zu nodes give %d\n", nodes, value);

  cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal);
  SHOW(cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal));
  SHOW(cudaStreamSynchronize(first));
  SHOW(LAUNCH(bump<<<1, 1, 0, first>>>(device)));
  SHOW(cudaStreamEndCapture(first, &graph));
  cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal);
  SHOW(cudaMemcpy(&value, device, 4, cudaMemcpyDeviceToHost));
  SHOW(cudaStreamEndCapture(first, &graph));
}

void kernels(int* device) {
  cudaFuncAttributes attributes;
  int blocks, size;
  void* arguments[] = {&device};
  SHOW(LAUNCH(bounded<<<1, 65>>>()));
  SHOW(LAUNCH(with_shared<<<1, 1, 90000>>>(device)));
  SHOW(cudaFuncSetAttribute(with_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, 1 << 20));
  SHOW(cudaFuncSetAttribute(with_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, 90000));
  SHOW(LAUNCH(with_shared<<<1, 1, 90000>>>(device)));
  SHOW(cudaLaunchCooperativeKernel((void*)bump, 100000, 256, arguments));
  cudaFuncGetAttributes(&attributes, with_shared);
  printf("shared %zu and %d\n", attributes.sharedSizeBytes, attributes.maxDynamicSharedSizeBytes);
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, bump, 200, 0);
  printf("resident %d\n", blocks);
  cudaOccupancyMaxPotentialBlockSize(&blocks, &size, bump);
  printf("best size %d\n", size);
  cudaOccupancyMaxPotentialBlockSize(&blocks, &size, bounded);
  printf("best bounded size %d\n", size);
}

int main() {
  int *device, *pinned, value;
  cudaMalloc(&device, 64);
  cudaMallocHost(&pinned, 64);
  memory(device, pinned);
  streams(device, pinned);
  captures(device);
  kernels(device);
  cudaMemcpyToSymbol(counter, pinned, 4);
  SHOW(cudaDeviceReset());
  cudaMemcpyFromSymbol(&value, counter, 4);
  printf("after the reset %d\n", value);

  bump<<<1, 1>>>(nullptr);
  SHOW(cudaDeviceSynchronize());
  SHOW(cudaGetLastError());
  SHOW(cudaGetDeviceCount(&value));
  SHOW(cudaStreamQuery(nullptr));
  SHOW(cudaFree(nullptr));
}
