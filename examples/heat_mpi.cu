// The heat equation on a plate, in strips of rows, one for each rank. Halo rows go to MPI straight from the device.
// The problem is that of ENCCS's lesson on GPU programming, whose mean after 500 steps is 59.281239.
//
//   anywarp run --ranks 4 examples/heat_mpi.cu -- [size] [steps]
#include <mpi.h>

#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <utility>
#include <vector>

constexpr double kRate = 0.5 * 5e-5 / (0.01 * 0.01);  // alpha dt / dx^2

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
  MPI_Abort(MPI_COMM_WORLD, 1);
}

// Row 0 of `plate` is row `top` of the whole.
__global__ void start(double* plate, int top, int n) {
  const int j = blockIdx.x * blockDim.x + threadIdx.x, i = top + blockIdx.y;
  if (j > n + 1) return;
  const double y = i - n / 2 + 1, x = j - n / 2 + 1, radius = n / 6.0;
  const double inside = y * y + x * x < radius * radius ? 5 : 65;
  plate[size_t{blockIdx.y} * (n + 2) + j] = i == 0 ? 85 : i == n + 1 ? 5 : j == 0 ? 20 : j == n + 1 ? 70 : inside;
}

__global__ void step(const double* old, double* next, int first_row, int n) {
  const int j = 1 + blockIdx.x * blockDim.x + threadIdx.x;
  if (j > n) return;
  const size_t width = n + 2, at = (first_row + blockIdx.y) * width + j;
  next[at] = old[at] + kRate * (old[at - width] + old[at + width] + old[at - 1] + old[at + 1] - 4 * old[at]);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank, ranks, rank_in_node, devices;
  MPI_Comm node;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  MPI_Comm_rank(node, &rank_in_node);
  MPI_Comm_free(&node);
  check(cudaGetDeviceCount(&devices));
  check(cudaSetDevice(rank_in_node % devices));

  const int n = argc > 1 ? std::atoi(argv[1]) : 2000, steps = argc > 2 ? std::atoi(argv[2]) : 500;
  if (n < 3 * ranks || n > 60000) {
    if (rank == 0) std::fprintf(stderr, "the size must be from %d to 60000\n", 3 * ranks);
    MPI_Finalize();
    return 2;
  }
  const int top = n * rank / ranks, rows = n * (rank + 1) / ranks - top;
  const int above = rank > 0 ? rank - 1 : MPI_PROC_NULL, below = rank < ranks - 1 ? rank + 1 : MPI_PROC_NULL;
  const size_t width = n + 2, cells = (rows + 2) * width;
  const unsigned threads = 128, blocks = (width + threads - 1) / threads;

  double *old, *next;
  cudaStream_t edges, middle;
  check(cudaMalloc(&old, cells * sizeof(double)));
  check(cudaMalloc(&next, cells * sizeof(double)));
  check(cudaStreamCreate(&edges));
  check(cudaStreamCreate(&middle));
  for (double* plate : {old, next}) start<<<dim3(blocks, rows + 2), threads>>>(plate, top, n);
  check(cudaDeviceSynchronize());

  const double began = MPI_Wtime();
  for (int done = 0; done < steps; ++done) {
    // The neighbours wait only for the outermost rows, which travel while the rest is computed.
    for (const int row : {1, rows}) step<<<blocks, threads, 0, edges>>>(old, next, row, n);
    check(cudaStreamSynchronize(edges));
    step<<<dim3(blocks, rows - 2), threads, 0, middle>>>(old, next, 2, n);
    MPI_Sendrecv(next + width + 1, n, MPI_DOUBLE, above, 0, next + (rows + 1) * width + 1, n, MPI_DOUBLE, below, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(next + rows * width + 1, n, MPI_DOUBLE, below, 1, next + 1, n, MPI_DOUBLE, above, 1, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    check(cudaStreamSynchronize(middle));
    std::swap(old, next);
  }
  const double seconds = MPI_Wtime() - began;

  std::vector<double> plate(cells);
  check(cudaMemcpy(plate.data(), old, cells * sizeof(double), cudaMemcpyDeviceToHost));
  double own = 0, total = 0;
  for (int i = 1; i <= rows; ++i) own += std::accumulate(&plate[i * width + 1], &plate[i * width + n + 1], 0.0);
  MPI_Reduce(&own, &total, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
  if (rank == 0) std::printf("mean %.6f after %d steps, in %.3f s\n", total / n / n, steps, seconds);
  check(cudaFree(old));
  check(cudaFree(next));
  MPI_Finalize();
}
