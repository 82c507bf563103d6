"""What marks the exercises of lesson 7."""

import anywarp as aw
import numpy as np
from anywarp.exercises import exercise, expect


@exercise(
    hint="Skip the taps whose sample lies outside 0 to n - 1, and declare `taps` as __constant__.",
    global_load_requests=9 * 32,
)
def smoother(module):
    rng = np.random.default_rng(1)
    x, taps, y = (
        rng.random(1000, np.float32),
        rng.random(9, np.float32),
        aw.zeros(1000, aw.float32),
    )
    module["taps"][...] = aw.asarray(taps)
    module["smooth"][8, 128](aw.asarray(x), y, 1000)
    expect(y, np.correlate(x, taps, "same"))
