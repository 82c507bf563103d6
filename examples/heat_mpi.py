"""The heat equation of heat_mpi.cu, on an array that is cut into blocks.

mpirun -n 4 python examples/heat_mpi.py [size] [steps]
"""

import sys
import time

import anywarp as aw
from anywarp import mpi

RATE = 0.5 * 5e-5 / 0.01**2  # alpha dt / dx^2


def plate(height: int, width: int) -> mpi.BlockArray:
    """Return the start. The fixed ring around the plate lies in the halos."""
    u = mpi.BlockArray((height, width), aw.float64, halo=1)
    i, j = (index + 1 for index in u.coordinates())
    inside = aw.where((i - height // 2 + 1) ** 2 + (j - width // 2 + 1) ** 2 < (height / 6) ** 2, 5.0, 65.0)
    sides = aw.where(j == 0, 20.0, aw.where(j == width + 1, 70.0, inside))
    u.local[...] = aw.where(i == 0, 85.0, aw.where(i == height + 1, 5.0, sides))
    return u


def step(u: mpi.BlockArray, new: mpi.BlockArray) -> None:
    """Write the next state into `new`."""
    for at in u.overlapped():
        new[at] = u[at] + RATE * (u[at - (1, 0)] + u[at + (1, 0)] + u[at - (0, 1)] + u[at + (0, 1)] - 4 * u[at])


def main(size: int = 2000, steps: int = 500) -> None:
    """Print the mean temperature."""
    world = mpi.init()
    u = plate(size, size)
    new = u.copy()
    began = time.perf_counter()
    for _ in range(steps):
        step(u, new)
        u, new = new, u
    mean = float(u.mean())
    if world.rank == 0:
        print(f"mean {mean:.6f} after {steps} steps, in {time.perf_counter() - began:.3f} s")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
