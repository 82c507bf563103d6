// Cooperative groups: tiles, coalesced groups, partitions, scans, and a group whose kind is not known to the callee.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include "digest.cuh"

namespace cg = cooperative_groups;

template <unsigned Size>
__device__ cg::thread_block_tile<Size> tile() {
  return cg::tiled_partition<Size>(cg::this_thread_block());
}

__device__ unsigned tree_sum(cg::thread_group group, unsigned value) {
  __shared__ unsigned all[128];
  unsigned* own = all + threadIdx.x - group.thread_rank();
  for (unsigned step = group.size() / 2; step > 0; step /= 2) {
    own[group.thread_rank()] = value;
    group.sync();
    if (group.thread_rank() < step) value += own[group.thread_rank() + step];
    cg::sync(group);
  }
  return group.thread_rank() == 0 ? value : 0;
}

__device__ unsigned among_odd(unsigned value) {
  const cg::coalesced_group side = cg::binary_partition(tile<32>(), value & 1);
  return side.size() + 32 * side.thread_rank() + side.shfl(value, 0) + side.shfl_down(value, 2) +
         side.ballot(value & 2) + cg::reduce(side, value, cg::greater<unsigned>()) + side.meta_group_size();
}

__device__ unsigned active_count(unsigned value) {
  if (value % 3 == 0) return 0;
  const cg::coalesced_group active = cg::coalesced_threads();
  return active.size() * 32 + active.thread_rank();
}

int main() {
  SHOW(tile<8>().thread_rank() + 8 * tile<8>().meta_group_rank() + 1000 * tile<8>().meta_group_size());
  SHOW(tile<16>().shfl(a, b % 16) + tile<4>().shfl_up(a, 1) + tile<32>().shfl_xor(a, 9));
  SHOW(tile<8>().shfl_down(u, 3));
  SHOW(tile<8>().ballot(a & 1) + 256 * tile<4>().any(b & 1) + 512 * tile<2>().all(c & 1));
  SHOW(tile<16>().match_any(a % 3));
  SHOW(cg::reduce(tile<32>(), z, cg::plus<float>()));
  SHOW(cg::reduce(tile<8>(), m, cg::less<long long>()));
  SHOW(cg::inclusive_scan(tile<16>(), a) ^ cg::exclusive_scan(tile<32>(), b));
  SHOW(cg::labeled_partition(tile<32>(), int(a % 5)).size());
  SHOW(cg::this_grid().thread_rank() + cg::this_grid().size() + cg::this_thread_block().group_index().x);
  SHOW(tree_sum(cg::this_thread_block(), a));
  SHOW(tree_sum(cg::tiled_partition(cg::this_thread_block(), 16), a));
  SHOW(among_odd(a));
  SHOW(active_count(c));
}
