"""What marks the exercises of lesson 9."""

import anywarp as aw
import numpy as np
from anywarp.exercises import exercise, expect

N = 128


@exercise(
    hint="Load `above` and `centre` before the loop. In it, load `below`, and at its end move each value up by one.",
    global_load_requests=(3 * 16 + 2) * (N // 32) * (N // 16),
)
def heat_step(kernel):
    u = np.random.default_rng(1).random((N + 2, N + 2))
    new = aw.asarray(u)
    kernel[(N // 64, N // 16), 64](aw.asarray(u), new, N)
    u[1:-1, 1:-1] = (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]) / 4
    expect(new, u)
