"""The iterative solvers. Each returns ``(x, info)``, and succeeds only if ``|b - A x| <= max(rtol |b|, atol)``."""

import sys
import time
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from anywarp import _core
from anywarp._core import Array
from anywarp._types import Like
from anywarp.sparse._base import on
from anywarp.sparse.linalg._operators import LinearOperator, aslinearoperator

_METHODS = ("cg", "bicgstab", "gmres", "minres")
# In the core's order: the name, SciPy's negative code if it has one, and the meaning.
_STATUSES = (
    ("converged", 0, "the residual meets the tolerance"),
    ("maxiter", 0, "the limit of iterations was reached"),
    ("stagnation", 0, "the residual no longer falls; rtol may be too small for this precision, or restart for gmres"),
    ("divergence", -2, "the residual grew without bound; the system may be singular"),
    (
        "breakdown",
        -10,
        "the method would divide by zero; the matrix or the preconditioner may be singular or indefinite",
    ),
    ("nan", -3, "NaN or infinity is in the input, or arose from it"),
    ("singular", -4, "the matrix is singular, and b is not in its range"),
    ("not symmetric", -5, "the matrix is not symmetric, or Hermitian; use gmres or bicgstab"),
    ("indefinite preconditioner", -6, "minres needs a positive definite preconditioner"),
)
_SECONDS_BETWEEN_LINES = 0.5


class SolveInfo(int):
    """SciPy's `info`: 0 for success, positive if the iterations did not reach the tolerance, negative for a failure.

    It also has `status`, a name; `message`; `iterations`; `residual`, the true norm; and `history`, the norm at the
    start and the method's estimate after each iteration.
    """

    status: str
    message: str
    iterations: int
    residual: float
    history: np.ndarray[Any, Any]

    @classmethod
    def _make(cls, status: int, residual: float, history: list[float], limit: int) -> Self:
        name, code, message = _STATUSES[status]
        iterations = len(history) - 1
        info = cls(code or {"converged": 0, "maxiter": max(1, limit)}.get(name, max(1, iterations)))
        info.status, info.message, info.iterations = name, message, iterations
        info.residual, info.history = residual, np.array(history)
        return info

    def __repr__(self) -> str:
        """Say how the solve ended."""
        end = f"{self.status} after {self.iterations} iterations, residual {self.residual:.3g}"
        return f"{int(self)} ({end}: {self.message})"

    def __str__(self) -> str:
        """Give the number alone, as SciPy's prints."""
        return str(int(self))


class _Progress:
    """Is given the residuals of the latest iterations."""

    def __init__(self, method: str, shows: bool, on_residual: Callable[[float], Any] | None) -> None:
        self.method, self.shows, self.on_residual = method, shows, on_residual
        self.iterations, self.shown_at = 0, time.monotonic()

    def __call__(self, residuals: list[float], target: float) -> None:
        self.iterations += len(residuals)
        for residual in residuals if self.on_residual else ():
            self.on_residual(residual)  # type: ignore[misc]
        if self.shows and residuals and time.monotonic() - self.shown_at > _SECONDS_BETWEEN_LINES:
            self.shown_at = time.monotonic()
            print(
                f"{self.method}: iteration {self.iterations}, residual {residuals[-1]:.3g}, target {target:.3g}",
                file=sys.stderr,
            )


def _vector(name: str, given: Like, a: LinearOperator, near: Any) -> Array:
    vector = on(near, given)
    if vector.shape not in {(a.shape[0],), (a.shape[0], 1)}:
        raise ValueError(f"{name} has the shape {vector.shape}, and the matrix {a.shape}")
    return vector.reshape(-1)


def _solve(
    method: str, given: dict[str, Any], restart: int = 1, on_residual: Any = None, counts_cycles: bool = False
) -> tuple[Array, SolveInfo]:
    a, m = aslinearoperator(given["A"]), None if given["M"] is None else aslinearoperator(given["M"])
    for name, one in (("the matrix", a), ("the preconditioner", m or a)):
        if one.shape != (a.shape[0],) * 2:
            raise ValueError(f"{method}: {name} must have the square shape {(a.shape[0],) * 2}, not {one.shape}")
    b, guess = _vector("b", given["b"], a, a.device), given["x0"]
    if guess is not None:
        guess = _vector("x0", (m @ b if m else b) if isinstance(guess, str) and guess == "Mb" else guess, a, b.device)
    dtype = np.result_type(b.dtype, b.dtype if a.dtype is None else a.dtype)
    dtype = np.result_type(dtype, np.float32 if dtype.kind in "fc" else np.float64)
    if any(one is not None and one.dtype is not None and one.dtype.kind == "c" for one in (m, guess)):
        dtype = np.result_type(dtype, np.complex64)
    rows, shows = (a._team.rows, given["progress"] and a._team.speaks) if a._team else (a.shape[0], given["progress"])
    limit = (5 if method == "minres" else 10) * rows if given["maxiter"] is None else int(given["maxiter"])
    most = min(sys.maxsize, limit * (min(restart, rows) if counts_cycles else 1))
    progress = _Progress(method, shows, on_residual) if shows or on_residual else None
    with b.device:
        x, status, residual, _, history = _core._sparse.solve(
            _METHODS.index(method), a._for_core(), b.astype(dtype, copy=False), guess, m and m._for_core(),
            float(given["rtol"]), float(given["atol"]), most, restart, progress, given["callback"],
        )  # fmt: skip
    info = SolveInfo._make(status, residual, history, limit)
    if shows:
        print(f"{method}: {info.status} after {info.iterations} iterations, residual {residual:.3g}", file=sys.stderr)
    return x, info


def cg(
    A: Any, b: Like, x0: Any = None, *, rtol: float = 1e-5, atol: float = 0.0, maxiter: int | None = None,
    M: Any = None, callback: Callable[[Array], Any] | None = None, progress: bool = False,
) -> tuple[Array, SolveInfo]:  # fmt: skip
    """Solve a symmetric or Hermitian definite system by conjugate gradients."""
    return _solve("cg", locals())


def bicgstab(
    A: Any, b: Like, x0: Any = None, *, rtol: float = 1e-5, atol: float = 0.0, maxiter: int | None = None,
    M: Any = None, callback: Callable[[Array], Any] | None = None, progress: bool = False,
) -> tuple[Array, SolveInfo]:  # fmt: skip
    """Solve a general system, with little memory."""
    return _solve("bicgstab", locals())


def minres(
    A: Any, b: Like, x0: Any = None, *, rtol: float = 1e-5, atol: float = 0.0, shift: float = 0.0,
    maxiter: int | None = None, M: Any = None, callback: Callable[[Array], Any] | None = None, progress: bool = False,
) -> tuple[Array, SolveInfo]:  # fmt: skip
    """Solve ``(A - shift I) x = b`` for a symmetric or Hermitian `A`, which may be indefinite."""
    if shift:
        A = aslinearoperator(A)
        A = A - LinearOperator(A.shape, lambda x: shift * x)
    return _solve("minres", locals())


def gmres(
    A: Any, b: Like, x0: Any = None, *, rtol: float = 1e-5, atol: float = 0.0, restart: int | None = None,
    maxiter: int | None = None, M: Any = None, callback: Callable[[Any], Any] | None = None,
    callback_type: str | None = None, progress: bool = False,
) -> tuple[Array, SolveInfo]:  # fmt: skip
    """Solve a general system, in at most `maxiter` cycles of `restart` (20) iterations. `M` may vary between calls.

    The callback gets `x` after each cycle if its type is "x", and otherwise each iteration's relative residual. If its
    type is "legacy" or not given, `maxiter` counts iterations, as in SciPy.
    """
    given = dict(locals())
    if callback_type not in {None, "x", "pr_norm", "legacy"}:
        raise ValueError(f"callback_type must be 'x', 'pr_norm' or 'legacy', not {callback_type!r}")
    length = 20 if restart is None else int(restart)
    if callback is None or callback_type == "x":
        return _solve("gmres", given, length, counts_cycles=True)
    square = np.array([float(_core._linalg.vector_norm(_core.asarray(b) * 1.0)) ** 2])
    given["A"] = aslinearoperator(A)
    if team := given["A"]._team:
        team.reduce(square, False)
    size = float(square[0]) ** 0.5
    return _solve(
        "gmres", given | {"callback": None}, length, lambda norm: callback(norm / size), callback_type == "pr_norm"
    )
