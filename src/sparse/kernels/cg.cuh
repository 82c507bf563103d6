// Conjugate gradients (Hestenes and Stiefel, 1952). `x` takes each step when the next direction is made, which saves a
// pass over `p`. A diagonal preconditioner is applied on the way, and its result never stored.
#pragma once

#include "krylov.cuh"

struct State : Progress {
  Wide rho, alpha, beta;  ///< `alpha` is the step along `p` that `x` is still to take.
};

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

KERNEL measure(DECISION) {
  RETURN_IF_OVER;
  const Wide curvature = total(sums, 0, blocks);
  if (threadIdx.x == 0) state->alpha = is_divisor(state, curvature) ? state->rho / curvature : Wide{};
}

KERNEL descend(SPREAD, SWEEP, const Value* q, const Value* diagonal, Value* r) {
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
}

/// `which` names the sum that is the next rho, or is negative if a preconditioner must run first.
KERNEL judge(DECISION, int64_t which) {
  RETURN_IF_OVER;
  const Wide square = total(sums, 0, blocks), rho = which > 0 ? total(sums, which, blocks) : square;
  if (threadIdx.x != 0) return;
  end_step(state, sqrt(real_part(square)));
  if (which >= 0 && state->outcome == kRunning) turn_by(state, rho);
}

KERNEL catch_up(SPREAD, SWEEP, const Value* p, Value* x) {
  const Value alpha = narrowed(state->alpha);
  if (is_zero(alpha)) return;
  EACH(i) x[i] = x[i] + alpha * p[i];
}

KERNEL forget_step(DECISION) {
  if (threadIdx.x == 0) state->alpha = Wide{};
}
