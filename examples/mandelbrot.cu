// Computes the Mandelbrot set with one thread a pixel, counts its area with a block reduction, and draws it.
#include <cstdio>
#include <vector>

constexpr int kWidth = 2304, kHeight = 1536, kMostSteps = 255;

__global__ void escape_times(unsigned char* image) {
  const int px = blockIdx.x * blockDim.x + threadIdx.x;
  const int py = blockIdx.y * blockDim.y + threadIdx.y;
  const float cx = -2.2f + 3.0f * px / kWidth, cy = -1.2f + 2.4f * py / kHeight;
  float x = 0, y = 0;
  int steps = 0;
  for (; steps < kMostSteps && x * x + y * y <= 4; ++steps) {
    const float next = x * x - y * y + cx;
    y = 2 * x * y + cy;
    x = next;
  }
  image[py * kWidth + px] = steps;
}

__global__ void count_inside(const unsigned char* image, int* total) {
  const int inside = __syncthreads_count(image[blockIdx.x * blockDim.x + threadIdx.x] == kMostSteps);
  if (threadIdx.x == 0) atomicAdd(total, inside);
}

int main() {
  unsigned char* image;
  int* total;
  cudaMalloc(&image, kWidth * kHeight);
  cudaMallocManaged(&total, sizeof(int));
  *total = 0;

  escape_times<<<dim3(kWidth / 32, kHeight / 8), dim3(32, 8)>>>(image);
  count_inside<<<kWidth * kHeight / 256, 256>>>(image, total);
  std::vector<unsigned char> pixels(kWidth * kHeight);
  cudaMemcpy(pixels.data(), image, pixels.size(), cudaMemcpyDeviceToHost);
  if (const cudaError_t error = cudaGetLastError()) {
    printf("CUDA failed: %s\n", cudaGetErrorString(error));
    return 1;
  }

  for (int row = 32; row < kHeight; row += 64) {
    for (int column = 16; column < kWidth; column += 32) {
      const int steps = pixels[row * kWidth + column];
      putchar(steps == kMostSteps ? '#' : " .:-=+*"[steps < 21 ? steps / 3 : 6]);
    }
    putchar('\n');
  }
  cudaDeviceProp device;
  cudaGetDeviceProperties(&device, 0);
  printf("%d threads on %s: the set's area is about %.2f\n", kWidth * kHeight, device.name,
         3.0 * 2.4 * *total / (kWidth * kHeight));
  cudaFree(image);
  cudaFree(total);
}
