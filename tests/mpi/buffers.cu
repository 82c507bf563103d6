// Makes each call with host buffers, which MPI handles alone, and again with device ones. The results must agree.
#include <mpi.h>
// It needs the one above.
#include <mpi-ext.h>

#include <cstdio>
#include <functional>
#include <vector>

constexpr int kSize = 400;
int rank, ranks, failures;

void compare(const char* name, const std::function<void(int*, int*)>& call) {
  std::vector<int> host(2 * kSize), found(2 * kSize);
  for (int i = 0; i < 2 * kSize; ++i) host[i] = 1000 * (rank + 1) + i;
  int* device;
  cudaMalloc(&device, 2 * kSize * sizeof(int));
  cudaMemcpy(device, host.data(), 2 * kSize * sizeof(int), cudaMemcpyHostToDevice);
  cudaDeviceSynchronize();
  call(host.data(), host.data() + kSize);
  call(device, device + kSize);
  cudaMemcpy(found.data(), device, 2 * kSize * sizeof(int), cudaMemcpyDeviceToHost);
  cudaFree(device);
  if (found != host) std::printf("%s differs on rank %d\n", name, rank), ++failures;
}

#define COMPARE(...) compare(#__VA_ARGS__, [&](int* a, int* b) { __VA_ARGS__; })

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  if (!MPIX_CUDA_AWARE_SUPPORT || !MPIX_Query_cuda_support()) ++failures;
  const MPI_Comm all = MPI_COMM_WORLD;
  MPI_Comm_rank(all, &rank);
  MPI_Comm_size(all, &ranks);
  const int next = (rank + 1) % ranks, last = (rank + ranks - 1) % ranks, root = ranks - 1;
  MPI_Request q[4];
  MPI_Status* const none = MPI_STATUS_IGNORE;
  std::vector<int> counts, places, twos(ranks, 2);
  for (int i = 0; i < ranks; ++i) counts.push_back(i + 1), places.push_back(20 * (ranks - i));
  MPI_Datatype column, narrow, box;
  const int whole[] = {4, 5, 6}, part[] = {2, 3, 2}, corner[] = {1, 2, 3};
  MPI_Type_vector(10, 1, 10, MPI_INT, &column);
  MPI_Type_create_resized(column, 0, sizeof(int), &narrow);
  MPI_Type_create_subarray(3, whole, part, corner, MPI_ORDER_C, MPI_INT, &box);
  for (MPI_Datatype* type : {&column, &narrow, &box}) MPI_Type_commit(type);

  COMPARE(MPI_Sendrecv(a, 7, MPI_INT, next, 0, b, 50, MPI_INT, last, 0, all, none));
  COMPARE(MPI_Sendrecv(a, 0, MPI_INT, next, 0, b, 0, MPI_INT, last, 0, all, none));
  COMPARE(MPI_Sendrecv(a, 7, MPI_INT, MPI_PROC_NULL, 0, b, 7, MPI_INT, MPI_PROC_NULL, 0, all, none));
  COMPARE(MPI_Sendrecv(a, 2, box, next, 0, b, 3, narrow, last, 0, all, none));
  COMPARE(MPI_Sendrecv_replace(a, 1, box, next, 0, last, 0, all, none));
  COMPARE(MPI_Isend(a, 9, MPI_INT, next, 0, all, q); MPI_Recv(b, 9, MPI_INT, last, 0, all, none); MPI_Wait(q, none));
  COMPARE(MPI_Irecv(b, 9, MPI_INT, last, 0, all, q); MPI_Ssend(a, 9, MPI_INT, next, 0, all);
          for (int done = 0; !done;) MPI_Test(q, &done, none));
  COMPARE(for (int i : {0, 1}) MPI_Irecv(b + 9 * i, 1, column, last, i, all, q + i);
          for (int i : {0, 1}) MPI_Isend(a + 1 + i, 1, column, next, i, all, q + 2 + i);
          for (int i = 0, which; i < 4; ++i) MPI_Waitany(4, q, &which, none));
  COMPARE(MPI_Bcast(a, 2, box, root, all));
  COMPARE(MPI_Reduce(a, rank == root ? b : nullptr, 9, MPI_INT, MPI_SUM, root, all));
  COMPARE(MPI_Allreduce(MPI_IN_PLACE, b, 9, MPI_INT, MPI_MAX, all));
  COMPARE(MPI_Iallreduce(a, b, 9, MPI_INT, MPI_SUM, all, q); MPI_Waitall(1, q, MPI_STATUSES_IGNORE));
  COMPARE(MPI_Scan(a, b, 9, MPI_INT, MPI_SUM, all));
  COMPARE(MPI_Reduce_scatter_block(a, b, 3, MPI_INT, MPI_SUM, all));
  COMPARE(MPI_Gather(a, 10, MPI_INT, b, 1, narrow, root, all));
  COMPARE(MPI_Gatherv(a, rank + 1, MPI_INT, b, counts.data(), places.data(), MPI_INT, root, all));
  COMPARE(MPI_Scatter(a, 3, MPI_INT, b, 3, MPI_INT, root, all));
  COMPARE(MPI_Scatterv(a, counts.data(), places.data(), MPI_INT, b, rank + 1, MPI_INT, root, all));
  COMPARE(MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, b, 4, MPI_INT, all));
  COMPARE(MPI_Allgatherv(a, rank + 1, MPI_INT, b, counts.data(), places.data(), MPI_INT, all));
  COMPARE(MPI_Alltoall(a, 5, MPI_INT, b, 5, MPI_INT, all));
  COMPARE(MPI_Ialltoallv(a, twos.data(), places.data(), MPI_INT, b, twos.data(), places.data(), MPI_INT, all, q);
          MPI_Wait(q, none));
  if (argc > 1) {
    COMPARE(MPI_Recv_init(b, 9, MPI_INT, last, 0, all, q); MPI_Send_init(a, 9, MPI_INT, next, 0, all, q + 1);
            MPI_Startall(2, q); MPI_Waitall(2, q, MPI_STATUSES_IGNORE); MPI_Request_free(q); MPI_Request_free(q + 1));
    COMPARE(int at = 0; MPI_Pack(a, 1, box, b, 400, &at, all));
  }
  for (MPI_Datatype* type : {&column, &narrow, &box}) MPI_Type_free(type);
  MPI_Allreduce(MPI_IN_PLACE, &failures, 1, MPI_INT, MPI_SUM, all);
  if (rank == 0) std::printf("%d failures\n", failures);
  MPI_Finalize();
}
