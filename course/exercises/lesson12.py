"""What marks the exercises of lesson 12."""

import anywarp as aw
import numpy as np
from anywarp.exercises import NotMarked, exercise, expect


@exercise(
    hint="A kernel starts with __kernel. Keep the guard: the last work-group has work-items to spare.",
    checked=False,
)
def cl_saxpy(source):
    devices = [one for one in aw.devices() if one.id.startswith("opencl")]
    if not devices:
        raise NotMarked(
            "This machine has no OpenCL device. To add one: sudo apt install pocl-opencl-icd"
        )
    # The checker cannot run OpenCL C, so the arrays have a margin, in which a missing guard shows.
    x, y = np.random.default_rng(1).random((2, 1024), np.float32)
    with devices[0]:
        result = aw.asarray(y)
        aw.Module(source, language="opencl")["saxpy"][8, 128](
            2.0, aw.asarray(x), result, 1000
        )
    y[:1000] += 2 * x[:1000]
    expect(result, y)
