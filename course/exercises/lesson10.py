"""What marks the exercises of lesson 10."""

import anywarp as aw
import numpy as np
from anywarp import sparse
from anywarp.exercises import Mistake, exercise, expect


@exercise(
    hint="With right = left + 1, the places are (left, left), (right, right), (left, right) and (right, left)."
)
def springs(answer):
    k, stretch = np.arange(1.0, 7), np.diff(np.eye(7), axis=0)
    expect(answer(aw.asarray(k)).toarray(), stretch.T @ np.diag(k) @ stretch)


@exercise(hint="Give the solver a multigrid preconditioner as M.", checked=False)
def solve(answer):
    line = sparse.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(100, 100))
    a, b = sparse.kronsum(line, line).tocsr(), aw.ones(10_000)
    x, info = answer(a, b)
    if (
        not (residual := float(aw.linalg.norm(b - a @ x) / aw.linalg.norm(b)))
        <= 1.01e-8
    ):
        raise Mistake(f"The relative residual is {residual:.1e}.")
    if info.iterations > 25:
        raise Mistake(f"It took {info.iterations} iterations.")
