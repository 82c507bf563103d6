// ILU(0) and its triangular solves, by levels: a row's level is above those of the rows that it needs.
#pragma once

#include "common.cuh"

/// Kahn's topological sort, in one block. `waits` counts what each row still needs, `queue` starts with the `ready`
/// rows that need nothing, and the pattern lists for each row those that need it.
KERNEL find_levels(int64_t ready, const Index* starts, const Index* columns, Index* waits, Index* queue,
                   Index* levels) {
  __shared__ Index queued;
  if (threadIdx.x == 0) queued = Index(ready);
  __syncthreads();
  for (Index level = 0, begin = 0, stop = Index(ready); begin < stop; ++level) {
    for (Index k = begin + threadIdx.x; k < stop; k += blockDim.x) {
      const Index row = queue[k];
      levels[row] = level;
      for (Index j = starts[row]; j < starts[row + 1]; ++j) {
        if (atomic_add(waits + columns[j], -1) == 1) queue[atomic_add(&queued, 1)] = columns[j];
      }
    }
    __syncthreads();
    begin = stop;
    stop = queued;
    __syncthreads();
  }
}

/// Several levels are given only to one block, whose barrier then keeps them apart.
#define LEVELS                                                                                     \
  int64_t first, int64_t last, const Index *level_starts, const Index *order, const Index *starts, \
      const Index *columns, const Index *diagonals
#define EACH_ROW_BY_LEVEL                                                                      \
  for (int64_t level = first; level < last; ++level, __syncthreads())                          \
    for (int64_t place = level_starts[level] + int64_t{blockIdx.x} * blockDim.x + threadIdx.x; \
         place < level_starts[level + 1]; place += int64_t{gridDim.x} * blockDim.x)            \
      if (const Index row = order[place]; true)

KERNEL factor(LEVELS, Value* values) {
  EACH_ROW_BY_LEVEL {
    const Index stop = starts[row + 1];
    for (Index k = starts[row]; k < diagonals[row]; ++k) {
      const Index other = columns[k];
      const Value multiple = values[k] / values[diagonals[other]];
      values[k] = multiple;
      Index own = k;
      for (Index j = diagonals[other] + 1; j < starts[other + 1] && own < stop; ++j) {
        own = lower_bound(columns, own, stop, columns[j]);
        if (own < stop && columns[own] == columns[j]) values[own] = values[own] - multiple * values[j];
      }
    }
  }
}

KERNEL forward(LEVELS, const Value* values, const Value* b, Value* x) {
  EACH_ROW_BY_LEVEL {
    Value left = b[row];
    for (Index k = starts[row]; k < diagonals[row]; ++k) left = left - values[k] * x[columns[k]];
    x[row] = left;
  }
}

KERNEL backward(LEVELS, const Value* values, Value* x) {
  EACH_ROW_BY_LEVEL {
    Value left = x[row];
    for (Index k = diagonals[row] + 1; k < starts[row + 1]; ++k) left = left - values[k] * x[columns[k]];
    x[row] = left / values[diagonals[row]];
  }
}
