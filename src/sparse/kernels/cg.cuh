// Conjugate gradients (Hestenes and Stiefel, 1952). `x` takes each step when the next direction is made, which saves a
// pass over `p`. A diagonal preconditioner is applied on the way, and its result never stored.
#pragma once

#include "krylov.cuh"

struct State : Progress {
  Wide rho, alpha, beta;  ///< `alpha` is the step along `p` that `x` is still to take.
  unsigned finished;      ///< Blocks of the running kernel.
};

/// The last block to finish sees the sums of all, and takes the decision. That saves two launches in five, where
/// blocks can see each other's stores.
AW_INLINE bool finishes_last(State* state) {
#ifdef AW_OPENCL
  return false;
#endif
  __shared__ bool is_last;
  if (threadIdx.x == 0) {
    __threadfence();
    is_last = atomicInc(&state->finished, gridDim.x - 1) == gridDim.x - 1;
    __threadfence();
  }
  __syncthreads();
  return is_last;
}

AW_INLINE void turn_by(State* state, Wide rho) {
  if (!is_divisor(state, rho)) return;
  state->beta = is_zero(state->rho) ? Wide{} : rho / state->rho;
  state->rho = rho;
}

KERNEL turn(DECISION) {
  RETURN_IF_OVER;
  const Wide rho = total(sums, 0, blocks);
  if (threadIdx.x == 0) turn_by(state, rho);
}

KERNEL aim(SPREAD, SWEEP, const Value* z, const Value* diagonal, Value* x, Value* p) {
  RETURN_IF_OVER;
  const Value alpha = narrowed(state->alpha), beta = narrowed(state->beta);
  EACH(i) {
    const Value old = p[i], at = x[i], downhill = diagonal ? diagonal[i] * z[i] : z[i];
    x[i] = at + alpha * old;
    p[i] = downhill + beta * old;
  }
}

AW_INLINE void choose_step(DECISION) {
  const Wide curvature = total(sums, 0, blocks);
  if (threadIdx.x == 0) state->alpha = is_divisor(state, curvature) ? state->rho / curvature : Wide{};
}

KERNEL measure(DECISION) {
  RETURN_IF_OVER;
  choose_step(blocks, state, sums);
}

KERNEL multiply_and_measure(ROWS, State* state, Wide* sums, Value* q) {
  RETURN_IF_OVER;
  Wide curvature{};
  EACH_ROW {
    q[row] = sum;
    curvature = curvature + inner(x[row], sum);
  }
  leave_sum(sums, 0, curvature);
  if (finishes_last(state)) choose_step(gridDim.x, state, sums);
}

/// It also turns, unless a preconditioner must run first.
AW_INLINE void end_descent(DECISION, bool scaled, bool turns) {
  const Wide all_squares = total(sums, 0, blocks), all_rho = scaled ? total(sums, 1, blocks) : all_squares;
  if (threadIdx.x != 0) return;
  end_step(state, sqrt(real_part(all_squares)));
  if (turns && state->outcome == kRunning) turn_by(state, all_rho);
}

KERNEL conclude(DECISION, int64_t scaled, int64_t turns) {
  RETURN_IF_OVER;
  end_descent(blocks, state, sums, scaled, turns);
}

KERNEL descend(SPREAD, State* state, Wide* sums, const Value* q, const Value* diagonal, int64_t turns, int64_t decides,
               Value* r) {
  RETURN_IF_OVER;
  const Value alpha = narrowed(state->alpha);
  double square = 0;
  Wide rho{};
  EACH(i) {
    const Value next = r[i] - alpha * q[i];
    if (diagonal) rho = rho + inner(next, diagonal[i] * next);
    r[i] = next;
    square += squared(next);
  }
  leave_sum(sums, 0, widened(square));
  if (diagonal) leave_sum(sums, 1, rho);
  if (decides && finishes_last(state)) end_descent(gridDim.x, state, sums, diagonal, turns);
}

KERNEL catch_up(SPREAD, SWEEP, const Value* p, Value* x) {
  const Value alpha = narrowed(state->alpha);
  if (is_zero(alpha)) return;
  EACH(i) x[i] = x[i] + alpha * p[i];
}

KERNEL forget_step(DECISION) {
  if (threadIdx.x == 0) state->alpha = Wide{};
}
