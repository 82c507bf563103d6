"""Model problems on a cube of `n` points a side, built on the current device."""

from typing import Any

import anywarp as aw
from anywarp import sparse


def poisson_triplets(n: int) -> tuple[Any, Any, Any]:
    """Return the 7-point matrix's values, rows and columns, one diagonal after another."""
    own = aw.arange(n**3, dtype=aw.int32)
    parts = [(own, 0, 6.0)]
    for step in (1, n, n * n):
        parts += [(own[own // step % n > 0], -step, -1.0), (own[own // step % n < n - 1], step, -1.0)]
    return (
        aw.concat([aw.full(rows.size, value) for rows, _, value in parts]),
        aw.concat([rows for rows, _, _ in parts]),
        aw.concat([rows + step for rows, step, _ in parts]),
    )


def poisson(n: int) -> Any:
    values, rows, columns = poisson_triplets(n)
    return sparse.csr_array((values, (rows, columns)))


def _line(n: int, stencil: list[float]) -> Any:
    return sparse.diags_array(stencil, offsets=[-1, 0, 1], shape=(n, n))


def poisson_2d(n: int) -> Any:
    return sparse.kronsum(_line(n, [-1, 2, -1]), _line(n, [-1, 2, -1]))


def twenty_seven_point(n: int) -> Any:
    near = _line(n, [1, 1, 1])
    return 27 * sparse.eye_array(n**3) - sparse.kron(sparse.kron(near, near), near)


def anisotropic(n: int) -> Any:
    """Return a 7-point matrix whose axes conduct as 1, 0.03 and 0.001."""
    line = _line(n, [-1, 2, -1])
    return sparse.kronsum(sparse.kronsum(line, 0.03 * line), 0.001 * line)


def jumping(n: int) -> Any:
    """Return a 7-point matrix for a chequerboard of 5 cubes a side, whose conductivities are 1 and 10^6."""
    own = aw.arange(n**3)
    conductivity = aw.where(sum(own // step % n * 5 // n for step in (1, n, n * n)) % 2 == 0, 1.0, 1e6)
    plain = poisson(n)
    faces = sparse.triu(plain, 1).tocoo()
    faces.data = -2 / (1 / conductivity[faces.row] + 1 / conductivity[faces.col])
    both = faces + faces.T
    return both + sparse.diags_array(plain.sum(axis=1) * conductivity - both.sum(axis=1))


def power_law(rows: int) -> Any:
    """Return a matrix with random columns, whose rows' lengths follow Pareto's law with the exponent 1.2."""
    generator = aw.random.default_rng(0)
    lengths = aw.minimum(3 * (1 - generator.random(rows)) ** (-1 / 1.2), rows / 4).astype(aw.int64)
    row = aw.repeat(aw.arange(rows, dtype=aw.int32), lengths)
    column = generator.integers(0, rows, row.size, dtype=aw.int32)
    return sparse.csr_array((generator.random(row.size), (row, column)), (rows, rows))
