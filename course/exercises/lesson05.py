"""What marks the exercises of lesson 5."""

import anywarp as aw
import numpy as np
from anywarp.exercises import exercise, expect

N = 120


@exercise(
    hint="Neighbours in x should be neighbours in memory, so x must choose the column.",
    sectors=2 * N * N / 8,
)
def negate(kernel):
    values = np.random.default_rng(1).random((N, N), np.float32)
    matrix = aw.asarray(values)
    kernel[(4, 15), (32, 8)](matrix, N)
    expect(matrix, -values)


@exercise(
    hint="Add into a float variable that starts at 0, and store it after the loop.",
    global_store_requests=4,
)
def column_sums(kernel):
    values = np.random.default_rng(2).random((50, N), np.float32)
    sums = aw.ones(N, aw.float32)
    kernel[2, 64](aw.asarray(values), sums, 50, N)
    expect(sums, values.sum(axis=0))
