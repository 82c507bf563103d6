"""What marks the exercises of lesson 2."""

import anywarp as aw
import numpy as np
from anywarp.exercises import exercise, expect


@exercise(
    hint="mean(axis=0) and std(axis=0) give one value for each column, and those broadcast over the rows.",
    launches=12,
)
def standardize(answer):
    table = np.random.default_rng(1).normal(np.arange(30), 3, (50, 30))
    expect(answer(aw.asarray(table)), (table - table.mean(axis=0)) / table.std(axis=0))


@exercise(
    hint="x[:-2] holds every left neighbour. Which slices hold the middles and the right ones?",
    launches=2,
)
def moving_average(answer):
    x = np.random.default_rng(2).random(200)
    expect(answer(aw.asarray(x)), np.convolve(x, np.ones(3) / 3, "valid"))
