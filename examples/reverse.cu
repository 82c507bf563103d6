__global__ void reverse(int* data) {
  __shared__ int tile[128];
  tile[threadIdx.x] = data[threadIdx.x];
  data[threadIdx.x] = tile[127 - threadIdx.x];
}

// The kernel lacks a barrier, on purpose: `anywarp check examples/reverse.cu` finds that.
int main() {
  int* data;
  cudaMallocManaged(&data, 128 * sizeof(int));
  for (int i = 0; i < 128; ++i) data[i] = i;
  reverse<<<1, 128>>>(data);
  cudaDeviceSynchronize();
  cudaFree(data);
}
