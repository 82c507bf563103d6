// Boxes of memory: 3-D copies and fills, and copies to and from arrays.
#include "status.cuh"

int main() {
  short host[3][4][5], back[3][4][5] = {};
  for (int i = 0; i < 60; ++i) host[i / 20][i / 5 % 4][i % 5] = i;
  const cudaPitchedPtr from = make_cudaPitchedPtr(host, 10, 5, 4), to = make_cudaPitchedPtr(back, 10, 5, 4);
  cudaPitchedPtr box;
  STATUS(cudaMalloc3D(&box, make_cudaExtent(10, 4, 3)));
  printf("%zu %zu %zu\n", box.pitch, box.xsize, box.ysize);
  STATUS(cudaMemset3D(box, 0, make_cudaExtent(10, 4, 3)));
  STATUS(cudaMemset3DAsync(box, 1, make_cudaExtent(4, 2, 2)));
  cudaMemcpy3DParms in{nullptr,   make_cudaPos(2, 1, 0), from, nullptr, make_cudaPos(4, 2, 1), box,
                       {6, 2, 2}, cudaMemcpyHostToDevice};
  cudaMemcpy3DParms out{nullptr, {}, box, nullptr, {}, to, {10, 4, 3}, cudaMemcpyDefault};
  STATUS(cudaMemcpy3DAsync(&in));
  STATUS(cudaMemcpy3D(&out));
  print("box", back[0][0], 60);

  const cudaChannelFormatDesc format = cudaCreateChannelDesc<short>();
  cudaArray_t solid, flat, other;
  cudaMalloc3DArray(&solid, &format, {5, 4, 3});
  in = {nullptr, {}, from, solid, {}, {}, {5, 4, 3}, cudaMemcpyHostToDevice};
  out = {solid, {1, 2, 1}, {}, nullptr, {}, to, {4, 2, 2}, cudaMemcpyDeviceToHost};
  cudaMemcpy3D(&in), cudaMemcpy3D(&out);
  print("array", back[0][0], 60);
  out.extent.depth = 3;
  STATUS(cudaMemcpy3D(&out));
  out.extent.depth = 1, out.srcPtr = box;
  STATUS(cudaMemcpy3D(&out));

  cudaMallocArray(&flat, &format, 5, 4), cudaMallocArray(&other, &format, 5, 4);
  STATUS(cudaMemcpyToArray(flat, 0, 0, host[1], 40, cudaMemcpyHostToDevice));
  STATUS(cudaMemcpy2DToArrayAsync(flat, 2, 1, host, 10, 4, 2, cudaMemcpyHostToDevice));
  STATUS(cudaMemcpy2DArrayToArray(other, 0, 0, flat, 0, 0, 10, 4));
  STATUS(cudaMemcpy2DFromArray(back, 10, other, 0, 0, 10, 4, cudaMemcpyDeviceToHost));
  STATUS(cudaMemcpyFromArray(back[1], flat, 0, 2, 20, cudaMemcpyDeviceToHost));
  print("flat", back[0][0], 30);
  STATUS(cudaMemcpy2DToArray(flat, 4, 0, host, 10, 10, 1, cudaMemcpyHostToDevice));

  cudaChannelFormatDesc told;
  cudaExtent size;
  unsigned flags;
  cudaArrayGetInfo(&told, &size, &flags, flat);
  printf("%d %d %d, %zu %zu %zu, %u\n", told.x, told.y, told.f, size.width, size.height, size.depth, flags);
  told = cudaCreateChannelDesc(8, 8, 8, 0, cudaChannelFormatKindUnsigned);
  cudaArray_t never;
  STATUS(cudaMallocArray(&never, &told, 4, 4));
  STATUS(cudaMalloc3DArray(&never, &format, {4, 5, 6}, cudaArrayCubemap));
  STATUS(cudaMallocArray(&never, &format, 1 << 20, 2));
  STATUS(cudaFreeArray(nullptr));
  cudaFreeArray(solid), cudaFreeArray(flat), cudaFreeArray(other), cudaFree(box.ptr);
}
