// Stores `value` at `place` for every position. A thread takes `kItems` positions, and loads for all before it stores.
// Where threads are lanes, long rows each get blocks of their own, so that the compiler sees neighbouring addresses.
#pragma once

extern "C" __global__ void __launch_bounds__(256) walk(const Parameters p) {
  const Index count = p.setting[0].value, rows = p.setting[1].value;
  const Index first = Index(blockIdx.x) * (256 * kItems) + Index(threadIdx.x);
  Index at[kDims];
  if constexpr (kItems == 1) {
    if (kDims > 1 && rows != 0) {
      if (grid_row() >= rows) return;
      unravel<0, kDims - 2>(p.axes, grid_row(), at);
      at[kDims - 1] = first;
      if (first < p.axes[kDims - 1].size) p.out[place(p, at)] = value(p, at);
    } else if (first < count) {
      unravel<0, kDims - 1>(p.axes, first, at);
      p.out[place(p, at)] = value(p, at);
    }
  } else {
    Value values[kItems];
    Index places[kItems];
#pragma unroll
    for (int k = 0; k < kItems; ++k) {
      unravel<0, kDims - 1>(p.axes, min(first + 256 * k, count - 1), at);
      values[k] = value(p, at);
      places[k] = place(p, at);
    }
#pragma unroll
    for (int k = 0; k < kItems; ++k) {
      if (first + 256 * k < count) p.out[places[k]] = values[k];
    }
  }
}
