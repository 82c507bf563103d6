"""NumPy's functions for signals, statistics and orientation, each in terms of simpler ones."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from anywarp import _core as aw
from anywarp import _spellings, linalg
from anywarp._core import Array
from anywarp._standard import where
from anywarp._types import Axes, Like

_ROW = 2048


def asfortranarray(a: Like, dtype: DTypeLike | None = None) -> Array:
    """Return an array whose first axis is the contiguous one."""
    return aw.ascontiguousarray(aw.permute_dims(a), dtype).T


def compress(condition: Like, a: Like, axis: int | None = None) -> Array:
    """Return the parts along an axis, or the elements, where `condition` holds."""
    return aw.take(a, aw.nonzero(aw.asarray(condition, device=aw.asarray(a).device))[0], axis)


def fliplr(m: Like) -> Array:
    """Reverse the columns."""
    return aw.flip(m, 1)


def flipud(m: Like) -> Array:
    """Reverse the rows."""
    return aw.flip(m, 0)


def rot90(m: Like, k: int = 1, axes: tuple[int, int] = (0, 1)) -> Array:
    """Turn by quarters, from the first axis towards the second."""
    m = aw.asarray(m)
    for _ in range(k % 4):
        m = _spellings.swapaxes(aw.flip(m, axes[1]), *axes)
    return m


def unravel_index(indices: Like, shape: tuple[int, ...]) -> tuple[Array, ...]:
    """Return the index along each axis, for indices into the flattened array."""
    flat = aw.asarray(indices)
    return tuple(flat // int(np.prod(shape[axis + 1 :])) % extent for axis, extent in enumerate(shape))


def logspace(start: float, stop: float, num: int = 50, endpoint: bool = True, base: float = 10.0) -> Array:
    """Return powers whose exponents are evenly spaced."""
    return base ** aw.linspace(start, stop, num, endpoint)


def convolve(a: Like, v: Like, mode: str = "full") -> Array:
    """Convolve two vectors. `mode` is "full", "same" or "valid"."""
    longer, shorter = sorted((_spellings.atleast_1d(a), _spellings.atleast_1d(v)), key=len, reverse=True)
    if longer.ndim != 1 or shorter.ndim != 1:
        raise ValueError(f"convolve: takes two vectors, and got the shapes {longer.shape} and {shorter.shape}")
    n, m = len(longer), len(shorter)
    spans = {"full": (0, n + m - 1), "same": ((m - 1) // 2, n), "valid": (m - 1, n - m + 1)}
    if mode not in spans or m == 0:
        raise ValueError(f"convolve: needs elements and the mode full, same or valid, and got {m} and {mode!r}")
    # As rows that overlap, the vector suits the kernel for matrices.
    (start, count), width = spans[mode], max(_ROW, 4 * m)
    rows = -(-count // width)
    padded = aw.ascontiguousarray(_spellings.pad(longer, (m - 1, rows * width + 2 * m - n)))
    folded = aw._with_layout(padded[start:], (rows, width + m - 1), (width, 1))
    return aw._convolve2d(folded, shorter[None], "valid", "fill", 0).reshape(-1)[:count]


def correlate(a: Like, v: Like, mode: str = "valid") -> Array:
    """Return the cross-correlation of two vectors."""
    if _spellings.size(a) < _spellings.size(v):
        return aw.flip(aw.conj(correlate(v, a, mode)))
    return convolve(a, aw.flip(aw.conj(v)), mode)


def ptp(a: Like, axis: Axes = None) -> Array:
    """Return the greatest value less the least."""
    return aw.max(a, axis) - aw.min(a, axis)


def _without_nan(pick: Any, a: Like, axis: Axes, stand_in: float) -> Array:
    a = aw.asarray(a)
    if a.dtype.kind != "f":
        return pick(a, axis)
    return where(aw.all(aw.isnan(a), axis), np.nan, pick(where(aw.isnan(a), stand_in, a), axis))


def nanmax(a: Like, axis: Axes = None) -> Array:
    """Return the greatest value that is not NaN."""
    return _without_nan(aw.max, a, axis, -np.inf)


def nanmin(a: Like, axis: Axes = None) -> Array:
    """Return the least value that is not NaN."""
    return _without_nan(aw.min, a, axis, np.inf)


def nan_to_num(x: Like, *, nan: float = 0.0, posinf: float | None = None, neginf: float | None = None) -> Array:
    """Replace NaN, and the infinities by the type's extremes."""
    x = aw.asarray(x)
    if x.dtype.kind == "c":
        parts = [nan_to_num(part, nan=nan, posinf=posinf, neginf=neginf) for part in (x.real, x.imag)]
        return parts[0] + 1j * parts[1]
    if x.dtype.kind != "f":
        return x.copy()
    most = float(np.finfo(x.dtype).max)
    ends = where(
        x == np.inf, most if posinf is None else posinf, where(x == -np.inf, -most if neginf is None else neginf, x)
    )
    return where(aw.isnan(x), nan, ends)


def quantile(a: Like, q: Like, axis: int | None = None) -> Array:
    """Return the values below which the shares `q` lie, interpolating linearly."""
    ordered = aw.sort(aw.ravel(a) if axis is None else aw.moveaxis(a, axis, 0), 0)
    shares = _spellings.asnumpy(q)
    if not np.all((shares >= 0) & (shares <= 1)):
        raise ValueError("quantile: the shares must be from 0 to 1")
    place = shares * (len(ordered) - 1)
    below, above = (aw.take(ordered, ends.astype(int), 0) * 1.0 for ends in (np.floor(place), np.ceil(place)))
    weights = aw.asarray(
        np.reshape(place % 1, place.shape + (1,) * (ordered.ndim - 1)), below.dtype, device=below.device
    )
    return where(aw.isnan(ordered[-1]), np.nan, below + (above - below) * weights)


def percentile(a: Like, q: Like, axis: int | None = None) -> Array:
    """Like `quantile`, in hundredths."""
    return quantile(a, _spellings.asnumpy(q) / 100, axis)


def cov(m: Like, y: Like | None = None, rowvar: bool = True, *, ddof: int = 1) -> Array:
    """Return the covariances of the rows, or of the columns."""
    parts = [aw.asarray(x) for x in (m, y) if x is not None]
    rows = _spellings.vstack([x if rowvar else x.T for x in parts])
    rows = aw.astype(rows, np.promote_types(rows.dtype, np.float64))
    centred = rows - aw.mean(rows, 1, keepdims=True)
    return aw.squeeze(centred @ aw.conj(centred).T / (rows.shape[1] - ddof))


def corrcoef(x: Like, y: Like | None = None, rowvar: bool = True) -> Array:
    """Return the coefficients of correlation."""
    covariances = cov(x, y, rowvar)
    spreads = aw.sqrt(aw.real(_spellings.diagonal(_spellings.atleast_2d(covariances))))
    return aw.squeeze(covariances / spreads[:, None] / spreads)


def inner(a: Like, b: Like) -> Array:
    """Sum products over the last axis of each."""
    return linalg.tensordot(a, b, axes=(-1, -1)) if _spellings.ndim(a) and _spellings.ndim(b) else aw.multiply(a, b)


def interp(x: Like, xp: Like, fp: Like) -> Array:
    """Interpolate linearly between points whose `xp` increase; beyond them the ends' values hold."""
    xp, fp = aw.asarray(xp, np.float64), aw.asarray(fp) * np.float64(1)
    x = aw.clip(aw.asarray(x, np.float64), xp[0], xp[-1])
    after = aw.minimum(aw.searchsorted(xp, x, "right"), len(xp) - 1)
    before = aw.maximum(after - 1, 0)
    share = (x - xp[before]) / (xp[after] - xp[before])
    return where(x == xp[after], fp[after], fp[before] + share * (fp[after] - fp[before]))
