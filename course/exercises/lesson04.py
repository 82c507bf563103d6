"""What marks the exercises of lesson 4."""

import anywarp as aw
import numpy as np
from anywarp.exercises import exercise, expect


@exercise(
    hint="The index needs blockIdx.x and blockDim.x too, and the last block has threads beyond n."
)
def add(kernel):
    a, b = np.random.default_rng(1).random((2, 1000), np.float32)
    c = aw.zeros(1000, aw.float32)
    kernel[4, 256](aw.asarray(a), aw.asarray(b), c, 1000)
    expect(c, a + b)


@exercise(
    hint="Start at the thread's own index, and add gridDim.x * blockDim.x while it is below n."
)
def scale(kernel):
    for blocks, threads in ((3, 64), (1, 32), (9, 128)):
        x = aw.arange(1, 1001, dtype=aw.float32)
        kernel[blocks, threads](x, 2.0, 1000)
        expect(x, 2.0 * np.arange(1, 1001))
