"""NumPy's functions beyond the Array API standard, each in terms of the core's. They take NumPy's arguments."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from anywarp import _core as aw
from anywarp import _standard, linalg
from anywarp._core import Array, Device
from anywarp._types import Axes, Like


def array(
    obj: Like, dtype: DTypeLike | None = None, *, copy: bool | None = True, device: Device | str | None = None
) -> Array:
    """Like `asarray`, but copy by default."""
    return aw.asarray(obj, dtype, device=device, copy=copy)


def asnumpy(x: Like) -> NDArray[Any]:
    """Copy to the host."""
    return np.asarray(x.get() if hasattr(x, "get") else x)


def shape(x: Like) -> tuple[int, ...]:
    """Return the extents."""
    return tuple(aw.asarray(x).shape)


def ndim(x: Like) -> int:
    """Return the number of axes."""
    return len(shape(x))


def size(x: Like) -> int:
    """Return the number of elements."""
    return int(aw.asarray(x).size)


def identity(n: int, dtype: DTypeLike | None = None) -> Array:
    """Return the identity matrix."""
    return aw.eye(n, dtype=dtype)


def indices(dimensions: Sequence[int], dtype: DTypeLike = np.int64) -> Array:
    """Return each position's index along each axis."""
    return aw.stack(_standard.meshgrid(*(aw.arange(n, dtype=dtype) for n in dimensions), indexing="ij"))


def copyto(dst: Array, src: Like) -> None:
    """Write `src` into `dst`."""
    aw.copy(src, out=dst)


def positive(x: Like, /, *, out: Array | None = None) -> Array:
    """Return a copy."""
    return aw.copy(x, out=out)


def round(x: Like, /, decimals: int = 0, *, out: Array | None = None) -> Array:  # noqa: A001
    """Round to a number of decimal places, and halves to even."""
    x, scale = aw.asarray(x), 10.0 ** abs(decimals)
    if decimals == 0 or (decimals > 0 and x.dtype.kind in "biu"):
        return aw.round(x, out=out)
    return aw.astype(
        aw.round(x * scale) / scale if decimals > 0 else aw.round(x / scale) * scale, x.dtype, False, out=out
    )


def angle(z: Like) -> Array:
    """Return the argument of complex numbers."""
    return aw.atan2(aw.imag(z), aw.real(z))


def deg2rad(x: Like) -> Array:
    """Convert degrees to radians."""
    return aw.multiply(x, np.pi / 180)


def rad2deg(x: Like) -> Array:
    """Convert radians to degrees."""
    return aw.multiply(x, 180 / np.pi)


def isclose(a: Like, b: Like, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False) -> Array:
    """Return where `a` is within a tolerance of `b`."""
    b = aw.multiply(b, 1.0) if isinstance(b, Array) else aw.asarray(b, device=getattr(a, "device", None)) * 1.0
    near = (abs(a - b) <= atol + rtol * abs(b)) & aw.isfinite(b) | (b == a)
    return near | ((b != b) & aw.not_equal(a, a)) if equal_nan else near  # noqa: PLR0124


def allclose(a: Like, b: Like, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False) -> bool:
    """Return whether all of `a` is within a tolerance of `b`."""
    return bool(aw.all(isclose(a, b, rtol, atol, equal_nan)))


def array_equal(a: Like, b: Like) -> bool:
    """Return whether the shapes and all elements are equal."""
    return np.shape(a) == np.shape(b) and bool(aw.all(aw.equal(a, b)))


def atleast_1d(x: Like) -> Array:
    """Return a view with one axis or more."""
    return aw.reshape(x, shape(x) or (1,))


def atleast_2d(x: Like) -> Array:
    """Return a view with two axes or more."""
    return aw.expand_dims(x, range(2 - ndim(x)))


def vstack(arrays: Sequence[Like]) -> Array:
    """Join as rows."""
    return aw.concat([atleast_2d(x) for x in arrays])


def hstack(arrays: Sequence[Like]) -> Array:
    """Join side by side."""
    return aw.concat([atleast_1d(x) for x in arrays], 1 if len(arrays) > 0 and ndim(arrays[0]) > 1 else 0)


def column_stack(arrays: Sequence[Like]) -> Array:
    """Join as columns."""
    return aw.concat([x if ndim(x) > 1 else aw.reshape(x, (-1, 1)) for x in arrays], 1)


def array_split(x: Array, indices_or_sections: int | Sequence[int], axis: int = 0) -> list[Array]:
    """Return views of the parts along an axis."""
    lines = aw.moveaxis(x, axis, 0)
    ends = np.cumsum([len(part) for part in np.array_split(np.empty((len(lines), 0)), indices_or_sections)])
    return [aw.moveaxis(lines[start:end], 0, axis) for start, end in zip([0, *ends], ends, strict=False)]


def split(x: Array, indices_or_sections: int | Sequence[int], axis: int = 0) -> list[Array]:
    """Like `array_split`, but a number of parts must divide the axis."""
    if isinstance(indices_or_sections, int) and x.shape[axis] % indices_or_sections:
        raise ValueError(f"split: {x.shape[axis]} elements do not make {indices_or_sections} equal parts")
    return array_split(x, indices_or_sections, axis)


def swapaxes(x: Like, axis1: int, axis2: int) -> Array:
    """Return a view with two axes exchanged."""
    count = ndim(x)
    return (
        aw.moveaxis(x, axis1, axis2)
        if axis1 % count == axis2 % count
        else aw.moveaxis(x, (axis1, axis2), (axis2, axis1))
    )


def pad(x: Like, pad_width: Like, mode: str = "constant", *, constant_values: complex = 0) -> Array:
    """Add a border: "constant", "edge", "wrap", "reflect" or "symmetric"."""
    return aw._pad(x, np.broadcast_to(pad_width, (ndim(x), 2)).ravel(), mode, constant_values)


def diagonal(x: Like, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
    """Return a view of a diagonal."""
    return aw._diagonal(aw.moveaxis(x, (axis1, axis2), (-2, -1)), offset)


def trace(x: Like, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: DTypeLike | None = None) -> Array:
    """Return the sum along a diagonal."""
    return aw.sum(diagonal(x, offset, axis1, axis2), -1, dtype)


def diag(x: Like, k: int = 0) -> Array:
    """Return a matrix's diagonal, or the matrix that has a vector as its diagonal."""
    if ndim(x) != 1:
        return diagonal(x, k)
    matrix = aw.zeros((size(x) + abs(k),) * 2, aw.asarray(x).dtype, aw.asarray(x).device)
    diagonal(matrix, k)[...] = x
    return matrix


def dot(a: Like, b: Like, out: Array | None = None) -> Array:
    """Sum products over the last axis of `a`, and the last but one of `b`."""
    if min(ndim(a), ndim(b)) == 0:
        return aw.multiply(a, b, out=out)
    product = linalg.tensordot(a, b, axes=(-1, -2 if ndim(b) > 1 else -1))
    return product if out is None else aw.copy(product, out=out)


def vdot(a: Like, b: Like) -> Array:
    """Return the inner product of the flattened arrays."""
    return linalg.vecdot(aw.ravel(a), aw.ravel(b))


def outer(a: Like, b: Like) -> Array:
    """Return each product of an element of `a` and one of `b`."""
    return linalg.outer(aw.ravel(a), aw.ravel(b))


def flatnonzero(x: Like) -> Array:
    """Return the flat indices of what is not zero."""
    return aw.nonzero(aw.ravel(x))[0]


def argwhere(x: Like) -> Array:
    """Return a row of indices for each element that is not zero."""
    return aw.stack(aw.nonzero(x), 1)


def unique(x: Like, return_index: bool = False, return_inverse: bool = False, return_counts: bool = False) -> Array:
    """Return the distinct values in order, and what else is asked for. Each NaN is distinct."""
    wanted = (True, return_index, return_inverse, return_counts)
    if not any(wanted[1:]):
        return aw.unique_values(x)
    return tuple(part for part, asked in zip(_standard.unique_all(x), wanted, strict=True) if asked)


def nansum(x: Like, axis: Axes = None) -> Array:
    """Sum what is not NaN."""
    return aw.sum(_standard.where(aw.isnan(x), False, x), axis)


def nanmean(x: Like, axis: Axes = None) -> Array:
    """Average what is not NaN."""
    total = nansum(x, axis)
    return total / aw.astype(aw.count_nonzero(~aw.isnan(x), axis), total.dtype)


def average(x: Like, axis: Axes = None, weights: Like | None = None) -> Array:
    """Return the mean, with weights of the shape of `x` or along `axis`."""
    if weights is None:
        return aw.mean(x, axis)
    if isinstance(axis, int) and ndim(weights) == 1:
        x, axis = aw.moveaxis(x, axis, -1), -1
    return aw.sum(aw.multiply(x, weights), axis) / aw.sum(aw.broadcast_to(weights, shape(x)), axis)


def histogram(
    a: Like,
    bins: Like = 10,
    range: tuple[float, float] | None = None,  # noqa: A002
    density: bool = False,
    weights: Like | None = None,
) -> tuple[Array, Array]:
    """Return the count in each bin, and the bins' edges."""
    a = aw.asarray(a)
    if isinstance(bins, str):
        raise NotImplementedError(f"histogram: bins={bins!r} is not supported; give their number or their edges")
    if isinstance(bins, int | np.integer):
        ends = [aw.min(a).item(), aw.max(a).item()] if range is None and a.size > 0 else []
        bins = np.histogram_bin_edges(np.array(ends, a.dtype), int(bins), range)
    edges = aw.asarray(bins, device=a.device)
    counts = aw._histogram(a, edges, weights)
    if weights is not None and not density:
        counts = aw.astype(counts, aw.asarray(weights).dtype, False)
    return counts / aw.diff(aw.astype(edges, np.float64)) / aw.sum(counts) if density else counts, edges
