// BiCGStab (van der Vorst, 1992), preconditioned from the right. `r` also holds the half step's residual.
#pragma once

#include "krylov.cuh"

struct State : Progress {
  Wide rho, alpha, omega, beta;
};

KERNEL aim(SPREAD, SWEEP, const Value* r, const Value* v, Value* p) {
  RETURN_IF_OVER;
  const Value beta = narrowed(state->beta), omega = narrowed(state->omega);
  EACH(i) p[i] = r[i] + beta * (p[i] - omega * v[i]);
}

KERNEL measure(DECISION) {
  RETURN_IF_OVER;
  const Wide along = total(sums, 0, blocks);
  if (threadIdx.x != 0) return;
  if (state->steps == 0) state->rho = widened(state->first * state->first);
  if (is_divisor(state, along)) state->alpha = state->rho / along;
}

KERNEL descend(SPREAD, SWEEP, const Value* y, const Value* v, Value* x, Value* r) {
  RETURN_IF_OVER;
  const Value alpha = narrowed(state->alpha);
  EACH(i) {
    const Value at = x[i] + alpha * y[i], left = r[i] - alpha * v[i];
    x[i] = at;
    r[i] = left;
  }
}

KERNEL weigh(DECISION) {
  RETURN_IF_OVER;
  const Wide product = total(sums, 0, blocks), square = total(sums, 1, blocks);
  if (threadIdx.x == 0) state->omega = is_zero(square) ? Wide{} : conjugate(product) / square;
}

/// `z` may be `r`.
KERNEL stabilize(SPREAD, SWEEP, const Value* z, const Value* t, const Value* shadow, Value* x, Value* r) {
  RETURN_IF_OVER;
  const Value omega = narrowed(state->omega);
  double square = 0;
  Wide rho{};
  EACH(i) {
    const Value at = x[i] + omega * z[i], left = r[i] - omega * t[i];
    rho = rho + inner(shadow[i], left);
    square += squared(left);
    x[i] = at;
    r[i] = left;
  }
  leave_sum(sums, 0, widened(square));
  leave_sum(sums, 1, rho);
}

KERNEL judge(DECISION) {
  RETURN_IF_OVER;
  const Wide square = total(sums, 0, blocks), rho = total(sums, 1, blocks);
  if (threadIdx.x != 0) return;
  end_step(state, sqrt(real_part(square)));
  if (state->outcome != kRunning || !is_divisor(state, rho) || !is_divisor(state, state->omega)) return;
  state->beta = rho / state->rho * (state->alpha / state->omega);
  state->rho = rho;
}
