"""What marks the exercises of lesson 6."""

import anywarp as aw
import numpy as np
from anywarp.exercises import exercise, expect


@exercise(
    hint="Each round reads what the one before wrote. All threads must reach the barrier, not only those that add."
)
def block_sums(kernel):
    x, sums = np.random.default_rng(1).random(1000, np.float32), aw.zeros(4, aw.float32)
    kernel[4, 256](aw.asarray(x), sums, 1000)
    expect(sums, np.add.reduceat(x, [0, 256, 512, 768]))


@exercise(
    hint="Clear the shared bins; barrier; count with atomics; barrier; add each bin to the global one.",
    atomic_sectors=256,
)
def histogram(kernel):
    values, bins = (
        np.random.default_rng(2).integers(64, size=20_000, dtype=np.int32),
        aw.zeros(64, aw.int32),
    )
    kernel[4, 256](aw.asarray(values), bins, values.size)
    expect(bins, np.bincount(values))


@exercise(
    hint="If a row of the tile is one word longer, each row starts in the next bank.",
    conflicts=0,
    sectors=2 * 96 * 96 / 8,
)
def transpose(kernel):
    matrix, out = (
        np.random.default_rng(3).random((96, 96), np.float32),
        aw.zeros((96, 96), aw.float32),
    )
    kernel[(3, 3), (32, 32)](aw.asarray(matrix), out, 96)
    expect(out, matrix.T)
