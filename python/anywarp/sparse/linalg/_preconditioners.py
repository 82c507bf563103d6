"""Approximate inverses, for a solver's `M`. Each is set up on the device, and keeps its own copy of the values."""

from typing import Any

from anywarp import _core
from anywarp.sparse._base import as_sparse, sparray
from anywarp.sparse.linalg._operators import CoreOperator, LinearOperator


def _entries(given: Any) -> sparray:
    if isinstance(given, LinearOperator):
        raise TypeError("this preconditioner needs a matrix's entries, which a LinearOperator does not have")
    return as_sparse(getattr(given, "local", given))  # Of a matrix over several ranks, each takes its own block.


def jacobi(A: Any) -> CoreOperator:
    """Return the inverse of the diagonal. `cg` applies it with no pass of its own."""
    a = _entries(A)
    return CoreOperator(_core._sparse.jacobi(a._rows()), a)


def chebyshev(A: Any, degree: int = 4, ratio: float = 30.0) -> CoreOperator:
    """Return `degree` steps of Chebyshev's iteration, for a definite matrix, scaled by its diagonal.

    They are tuned to the eigenvalues from the largest, which is estimated, down to that over `ratio`.
    """
    a = _entries(A)
    return CoreOperator(_core._sparse.chebyshev(a._rows(), degree, ratio), a)


def ilu0(A: Any) -> CoreOperator:
    """Return the inverse of the incomplete LU factors that keep the pattern. It is symmetric if the matrix is."""
    a = _entries(A)
    return CoreOperator(_core._sparse.ilu0(a._rows()), a)


class Multigrid(CoreOperator):
    """One V-cycle of algebraic multigrid. Printing it gives the table of its levels."""

    def refresh(self, A: Any) -> None:
        """Take new values in the same pattern, at a fraction of the set-up's cost. The interpolation is kept."""
        self._core.refresh(_entries(A)._rows())

    @property
    def levels(self) -> list[tuple[int, int]]:
        """The rows and the entries of each level, from the finest."""
        return list(self._core.sizes())

    def _complexity(self, measure: int) -> float:
        return sum(level[measure] for level in self.levels) / max(1, self.levels[0][measure])

    @property
    def grid_complexity(self) -> float:
        """The rows of all levels, over those of the finest."""
        return self._complexity(0)

    @property
    def operator_complexity(self) -> float:
        """The entries of all levels, over those of the finest."""
        return self._complexity(1)

    def __repr__(self) -> str:
        """Return the table of levels."""
        lines = [f"{'level':>5} {'rows':>12} {'entries':>14} {'a row':>7}"]
        lines += [
            f"{i:5} {rows:12,} {size:14,} {size / max(1, rows):7.1f}" for i, (rows, size) in enumerate(self.levels)
        ]
        return "\n".join(
            [*lines, f"operator complexity {self.operator_complexity:.2f}, grid complexity {self.grid_complexity:.2f}"]
        )


def amg(A: Any, threshold: float = 0.25, degree: int = 1) -> Multigrid:
    """Set up smoothed aggregation for the matrix of a scalar elliptic problem, which may be singular as Neumann's is.

    Aggregates follow couplings of more than `threshold` times a row's strongest. `degree` is the finest level's number
    of Chebyshev steps, before and after the correction.
    """
    a = _entries(A)
    return Multigrid(_core._sparse.Multigrid(a._rows(), threshold, degree), a)
