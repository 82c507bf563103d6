// What the Krylov methods share. A *sweep* goes over vectors, and each of its blocks may leave partial sums. A
// *decision* is one block, which adds those up and updates the scalars. Once the outcome is set, both do nothing, so
// the host may queue steps without looking.
#pragma once

#include "progress.cuh"
#include "rows.cuh"

/// The parameters that follow `SPREAD` or `ROWS` in a sweep, and the first ones of a decision.
#define SWEEP const State *state, Wide *sums
#define DECISION const int64_t blocks, State *state, const Wide *sums
#define RETURN_IF_OVER \
  if (state->outcome != kRunning) return

AW_INLINE void leave_sum(Wide* sums, int which, Wide own) {
  const Wide sum = block_sum(own);
  if (threadIdx.x == 0) sums[int64_t{which} * gridDim.x + blockIdx.x] = sum;
}

/// The first thread gets it.
AW_INLINE Wide total(const Wide* sums, int64_t which, int64_t blocks) {
  Wide own{};
#pragma unroll 8
  for (int64_t i = threadIdx.x; i < blocks; i += blockDim.x) own = own + sums[which * blocks + i];
  return block_sum(own);
}

AW_INLINE void end_step(Progress* progress, double residual) {
  progress->recent[progress->steps++ % kRecentSteps] = residual;
  progress->outcome = residual <= progress->target        ? kReached
                      : !isfinite(residual)               ? kNotFinite
                      : residual > 1e10 * progress->first ? kDiverged
                                                          : kRunning;
}

/// Ends the run unless one can divide by `x`.
AW_INLINE bool is_divisor(Progress* progress, Wide x) {
  if (is_zero(x) || !op_isfinite(x)) progress->outcome = is_zero(x) ? kBrokenDown : kNotFinite;
  return progress->outcome == kRunning;
}

/// Both leave the sums <u, y> and, if asked, <y, y>.
KERNEL multiply_and_dot(ROWS, const Progress* state, Wide* sums, const Value* u, int64_t both, Value* y) {
  RETURN_IF_OVER;
  Wide product{};
  double square = 0;
  EACH_ROW {
    y[row] = sum;
    product = product + inner(u[row], sum);
    square += squared(sum);
  }
  leave_sum(sums, 0, product);
  if (both) leave_sum(sums, 1, widened(square));
}

KERNEL dot(SPREAD, const Progress* state, Wide* sums, const Value* u, int64_t both, const Value* y) {
  RETURN_IF_OVER;
  Wide product{};
  double square = 0;
  EACH(i) {
    product = product + inner(u[i], y[i]);
    square += squared(y[i]);
  }
  leave_sum(sums, 0, product);
  if (both) leave_sum(sums, 1, widened(square));
}
