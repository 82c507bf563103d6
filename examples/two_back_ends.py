"""Draws one Mandelbrot set on several devices at once, whatever their back ends.

    python examples/two_back_ends.py [DEVICE...]

By default it takes the first device of each back end.
"""

import sys

import anywarp as aw
import numpy as np
from anywarp import cuda

STEPS = 200


@cuda.jit
def escape(points: aw.Array, times: aw.Array) -> None:
    """Count the steps after which each point has left the circle of radius 2."""
    column, row = cuda.grid(2)
    if row < points.shape[0] and column < points.shape[1]:
        z, count = points[row, column], 0
        while count < STEPS and z.real * z.real + z.imag * z.imag < np.float32(4):
            z, count = z * z + points[row, column], count + 1
        times[row, column] = count


def escape_times(devices: list[aw.Device], side: int) -> np.ndarray:
    """Deal the rows to the devices in turn, so that each gets as many slow ones."""
    axis = np.linspace(-1.5, 1.5, side)
    points = (axis - 0.5 + 1j * axis[:, None]).astype(np.complex64)
    parts = []
    for number, device in enumerate(devices):
        with device:
            own = aw.asarray(points[number :: len(devices)])
            parts.append(aw.empty(own.shape, aw.int32))
            # A launch returns at once, so the next device starts while this one works.
            escape[((side + 31) // 32, (len(own) + 7) // 8), (32, 8)](own, parts[-1])
    whole = aw.empty((side, side), aw.int32, device=devices[0])
    for number, part in enumerate(parts):
        whole[number :: len(devices)] = part.to_device(devices[0])
    return whole.get()


if __name__ == "__main__":
    first_of_each = {device.id.partition(":")[0]: device for device in reversed(aw.devices())}
    chosen = [aw.Device(name) for name in sys.argv[1:]] or list(first_of_each.values())
    print("on", " and ".join(device.name for device in chosen))
    for line in escape_times(chosen, 2048)[::80, ::28]:
        print("".join(" .:+#"[int(np.log(count + 1) / np.log(STEPS) * 4)] for count in line))
