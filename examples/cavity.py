"""Incompressible Navier-Stokes in the lid-driven cavity, assembled and solved on the device.

    python examples/cavity.py --reynolds 1000 --cells 128 --plot cavity.png

The grid is staggered, with central differences. Each step solves for the momentum implicitly, with the last step's
velocity as the wind, and then corrects the pressure so that the flow has no divergence. Only a few numbers reach the
host meanwhile. The reference is tables I and II of Ghia, Ghia and Shin, J. Comput. Phys. 48 (1982) 387-411.
"""

import argparse
from pathlib import Path
from typing import Any

import anywarp as aw
import numpy as np
from anywarp import sparse
from anywarp.sparse import linalg


def five_point_plan(shape: tuple[int, int]) -> sparse.AssemblyPlan:
    """Plan for coefficients of the centre, east, west, north and south. Those beyond a wall have the index -1."""
    own = aw.arange(shape[0] * shape[1], dtype=aw.int32).reshape(shape)
    around = aw.pad(own, 1, constant_values=-1)
    columns = aw.stack([own, around[2:, 1:-1], around[:-2, 1:-1], around[1:-1, 2:], around[1:-1, :-2]])
    return sparse.AssemblyPlan(aw.broadcast_to(own, columns.shape), columns, (own.size, own.size))


def solved(solution: tuple[Any, linalg.SolveInfo], shape: tuple[int, ...]) -> Any:
    """Return a solver's answer as a field."""
    x, info = solution
    if info != 0:
        raise RuntimeError(f"a solve failed: {info!r}")
    return x.reshape(shape)


class Cavity:
    """The unit square, whose lid at y = 1 moves with u = 1. Fields are indexed [x, y]."""

    def __init__(self, reynolds: float, cells: int) -> None:
        """Start at rest."""
        self.viscosity, self.h, self.dt = 1 / reynolds, 1 / cells, 0.05
        self.u, self.v, self.p = aw.zeros((cells + 1, cells)), aw.zeros((cells, cells + 1)), aw.zeros((cells, cells))
        self.plan = five_point_plan((cells - 1, cells))
        self.at_wall = aw.zeros(cells)
        self.at_wall[[0, -1]] = 1
        # No flow crosses a wall, so the pressure has Neumann conditions all round, and its matrix is singular.
        self.laplacian = five_point_plan((cells, cells)).assemble(aw.full((5, cells, cells), -1.0))
        self.laplacian.setdiag(-1 - self.laplacian.sum(axis=1))
        self.multigrid = linalg.amg(self.laplacian)

    def momentum(self, u: Any, v: Any, p: Any, lid: float) -> Any:
        """Return the next `u` inside. Given the transposes of `v`, `u` and `p`, it returns that of the next `v`."""
        east, west = (u[1:-1] + u[2:]) / (4 * self.h), (u[:-2] + u[1:-1]) / (4 * self.h)
        across = (v[:-1] + v[1:]) / (4 * self.h)
        north, south = across[:, 1:], across[:, :-1]
        friction = self.viscosity / self.h**2
        centre = 1 / self.dt + (4 + self.at_wall) * friction + east - west + north - south
        matrix = self.plan.assemble(
            aw.stack([centre, east - friction, -west - friction, north - friction, -south - friction])
        )
        force = u[1:-1] / self.dt - (p[1:] - p[:-1]) / self.h
        force[:, -1] += 2 * friction * lid
        return solved(linalg.bicgstab(matrix, force.ravel(), u[1:-1].ravel(), rtol=1e-7), force.shape)

    def step(self) -> float:
        """Advance by `dt`, and return how fast `u` still changes."""
        u, v, before = self.u, self.v, self.u.copy()
        u[1:-1], v[:, 1:-1] = self.momentum(u, v, self.p, 1), self.momentum(v.T, u.T, self.p.T, 0).T
        inflow = u[:-1] - u[1:] + v[:, :-1] - v[:, 1:]
        push = solved(
            linalg.cg(self.laplacian, (inflow - inflow.mean()).ravel(), rtol=1e-4, M=self.multigrid), inflow.shape
        )
        u[1:-1] -= push[1:] - push[:-1]
        v[:, 1:-1] -= push[:, 1:] - push[:, :-1]
        self.p += push * (self.h / self.dt)
        return float(abs(u - before).max()) / self.dt

    def centre_lines(self) -> tuple[Any, Any, Any]:
        """Return positions from wall to wall, u along x = 0.5 and v along y = 0.5, on the host."""
        middle = len(self.p) // 2
        positions = np.r_[0, (np.arange(len(self.p)) + 0.5) * self.h, 1]
        return positions, np.r_[0, self.u[middle].get(), 1], np.r_[0, self.v[:, middle].get(), 0]


def plot(cavity: Cavity, reference: dict[str, Any], path: Path) -> None:
    """Draw the streamlines, and the centre lines beside the reference."""
    from matplotlib.figure import Figure  # noqa: PLC0415 - only a plot needs it

    figure = Figure(figsize=(11, 5), layout="constrained")
    flow, lines = figure.subplots(1, 2)
    positions, u_line, v_line = cavity.centre_lines()
    u, v = ((cavity.u[1:] + cavity.u[:-1]) / 2).get().T, ((cavity.v[:, 1:] + cavity.v[:, :-1]) / 2).get().T
    stream = flow.streamplot(positions[1:-1], positions[1:-1], u, v, color=np.hypot(u, v), density=1.8, linewidth=0.8)
    figure.colorbar(stream.lines, label="speed")
    flow.set(aspect=1, xlim=(0, 1), ylim=(0, 1), xlabel="x", ylabel="y", title=f"Re {1 / cavity.viscosity:g}")
    lines.plot(positions, u_line, label="u against y, at x = 0.5")
    lines.plot(positions, v_line, label="v against x, at y = 0.5")
    if reference:
        lines.plot(*np.hstack(list(reference.values())), "k.", label="Ghia, Ghia and Shin (1982)")
    lines.set(xlabel="position", ylabel="velocity")
    lines.legend()
    figure.savefig(path)


def main() -> None:
    """Run to the steady state, and compare."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--reynolds", type=int, default=100)
    parser.add_argument("--cells", type=int, default=48, help="along each side; an even number")
    parser.add_argument("--plot", type=Path, help="the picture's file; it needs matplotlib")
    options = parser.parse_args()
    if options.reynolds < 1 or options.cells < 4 or options.cells % 2:
        parser.error("the Reynolds number must be positive, and the cells an even number from 4")
    cavity, steps = Cavity(options.reynolds, options.cells), 1
    while cavity.step() > 2e-4:
        steps += 1
        if steps == 20000:
            parser.exit(1, "the flow has not become steady\n")
    print(f"steady after {steps} steps")

    table = np.genfromtxt(Path(__file__).with_name("cavity_ghia_1982.csv"), delimiter=",", names=True)
    reference = {}
    positions, *lines = cavity.centre_lines()
    for name, along, line in zip("uv", "yx", lines, strict=True):
        if (column := f"{name}_re{options.reynolds}") in table.dtype.names:
            reference[name] = np.stack([table[along], table[column]])
            print(
                f"{name} differs from the reference by at most",
                f"{abs(np.interp(table[along], positions, line) - table[column]).max():.4f}",
            )
    if options.plot:
        plot(cavity, reference, options.plot)


if __name__ == "__main__":
    main()
