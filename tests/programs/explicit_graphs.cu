// Graphs that are built node by node, edited, and updated after they have been instantiated.
#include "status.cuh"

__global__ void affine(int* x, int a, int b) { x[threadIdx.x] = a * x[threadIdx.x] + b; }
void count_call(void* calls) { ++*static_cast<int*>(calls); }

void describe(cudaGraph_t graph) {
  cudaGraphNode_t nodes[16];
  size_t count = 16, roots = 0, edges = 0;
  cudaGraphGetNodes(graph, nodes, &count), cudaGraphGetRootNodes(graph, nullptr, &roots);
  cudaGraphGetEdges(graph, nullptr, nullptr, nullptr, &edges);
  printf("%zu roots, %zu edges; type and dependencies:", roots, edges);
  for (size_t i = 0; i < count; ++i) {
    cudaGraphNodeType type;
    size_t before = 0;
    cudaGraphNodeGetType(nodes[i], &type), cudaGraphNodeGetDependencies(nodes[i], nullptr, nullptr, &before);
    printf(" %d/%zu", type, before);
  }
  printf("\n");
}

int main() {
  int *x, *host, calls = 0, a = 2, b = 1;
  cudaMalloc(&x, 16), cudaMallocHost(&host, 16);
  cudaStream_t stream, side;
  cudaStreamCreate(&stream), cudaStreamCreate(&side);
  cudaGraph_t graph, copy, inner;
  cudaGraphExec_t runnable;
  const auto run = [&](const char* name) { cudaGraphLaunch(runnable, stream), print(name, host, 4); };

  // The nodes are made in another order than they run in.
  cudaGraphNode_t fill, first, second, fetch, call, gap, child, twin;
  void* arguments[] = {&x, &a, &b};
  cudaKernelNodeParams kernel{(void*)affine, dim3(1), dim3(4), 0, arguments, nullptr};
  const cudaMemsetParams sevens{x, 0, 7, 4, 4, 1};
  const cudaHostNodeParams counting{count_call, &calls};
  cudaGraphCreate(&graph, 0);
  STATUS(cudaGraphAddMemcpyNode1D(&fetch, graph, nullptr, 0, host, x, 16, cudaMemcpyDeviceToHost));
  STATUS(cudaGraphAddKernelNode(&first, graph, nullptr, 0, &kernel));
  a = 10, kernel.blockDim = 2;
  cudaGraphAddKernelNode(&second, graph, &first, 1, &kernel);
  STATUS(cudaGraphAddMemsetNode(&fill, graph, nullptr, 0, &sevens));
  STATUS(cudaGraphAddHostNode(&call, graph, &fetch, 1, &counting));
  STATUS(cudaGraphAddEmptyNode(&gap, graph, &second, 1));
  const cudaGraphNode_t from[] = {fill, gap}, to[] = {first, fetch};
  STATUS(cudaGraphAddDependencies(graph, from, to, nullptr, 2));
  STATUS(cudaGraphAddDependencies(graph, from, to, nullptr, 1));
  describe(graph);
  STATUS(cudaGraphInstantiate(&runnable, graph));
  STATUS(cudaGraphUpload(runnable, stream));
  run("built");

  b = 5;
  cudaGraphKernelNodeSetParams(second, &kernel);
  run("the graph edited");
  cudaGraphExecUpdateResultInfo update;
  STATUS(cudaGraphExecUpdate(runnable, graph, &update));
  run("updated");
  b = 9;
  STATUS(cudaGraphExecKernelNodeSetParams(runnable, second, &kernel));
  run("one node set");
  STATUS(cudaGraphNodeSetEnabled(runnable, first, 0));
  run("one node off");
  cudaKernelNodeParams told;
  cudaGraphKernelNodeGetParams(second, &told);
  printf("%u %d, %d calls\n", told.blockDim.x, *static_cast<int*>(told.kernelParams[2]), calls);

  cudaGraphClone(&copy, graph);
  STATUS(cudaGraphNodeFindInClone(&twin, call, copy));
  STATUS(cudaGraphDestroyNode(twin));
  STATUS(cudaGraphExecUpdate(runnable, copy, &update));
  printf("result %d\n", update.result);
  STATUS(cudaGraphAddEmptyNode(&twin, copy, &first, 1));

  cudaEvent_t fork, join;
  cudaEventCreate(&fork), cudaEventCreate(&join);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  affine<<<1, 4, 0, stream>>>(x, 1, 1000);
  cudaEventRecord(fork, stream), cudaStreamWaitEvent(side, fork);
  affine<<<1, 1, 0, stream>>>(x, -1, 0);
  cudaMemsetAsync(x + 3, 0, 4, side);
  cudaEventRecord(join, side), cudaStreamWaitEvent(stream, join);
  cudaMemcpyAsync(host, x, 16, cudaMemcpyDeviceToHost, stream);
  cudaStreamEndCapture(stream, &inner);
  describe(inner);
  STATUS(cudaGraphAddChildGraphNode(&child, graph, &call, 1, inner));
  STATUS(cudaGraphAddEventRecordNode(&twin, graph, &child, 1, join));
  cudaGraphDestroy(inner), cudaGraphExecDestroy(runnable), cudaGraphInstantiate(&runnable, graph);
  cudaGraphLaunch(runnable, stream), cudaEventSynchronize(join);
  printf("after the event: %d %d %d %d\n", host[0], host[1], host[2], host[3]);
  cudaGraphAddDependencies(graph, &child, &fill, nullptr, 1);
  cudaGraphExec_t circular;
  STATUS(cudaGraphInstantiate(&circular, graph));
  STATUS(cudaGraphRemoveDependencies(graph, &child, &fill, nullptr, 1));

  // Memory that lives only while the graph runs.
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  int* scratch;
  STATUS(cudaMallocAsync(&scratch, 16, stream));
  cudaMemsetAsync(scratch, 0, 16, stream);
  affine<<<1, 3, 0, stream>>>(scratch, 1, 42);
  cudaMemcpyAsync(host, scratch, 16, cudaMemcpyDeviceToHost, stream);
  STATUS(cudaFreeAsync(scratch, stream));
  cudaStreamEndCapture(stream, &inner);
  describe(inner);
  cudaGraphExecDestroy(runnable), cudaGraphInstantiate(&runnable, inner);
  run("scratch"), run("again");
  cudaGraphExecDestroy(runnable), cudaGraphDestroy(inner), cudaGraphDestroy(copy), cudaGraphDestroy(graph);
  cudaFree(x), cudaFreeHost(host);
}
