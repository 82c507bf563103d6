"""NumPy's functions for lists of indices, such as a mesh's free and fixed nodes."""

from typing import Any

import numpy as np

from anywarp import _core as aw
from anywarp._core import Array
from anywarp._types import Like


def ix_(*sequences: Like) -> tuple[Array, ...]:
    """Return indices that broadcast to the block at the crossings of the sequences."""
    arrays = [aw.asarray(one) for one in sequences]
    if any(one.ndim != 1 for one in arrays):
        raise ValueError("ix_: each sequence must have one dimension")
    indices = [aw.nonzero(one)[0] if one.dtype == bool or one.size == 0 else one for one in arrays]
    return tuple(one.reshape((1,) * i + (one.size,) + (1,) * (len(arrays) - 1 - i)) for i, one in enumerate(indices))


def union1d(ar1: Like, ar2: Like) -> Array:
    """Return the distinct values of both, in order."""
    return aw.unique_values(append(ar1, ar2))


def intersect1d(ar1: Like, ar2: Like) -> Array:
    """Return the distinct values that are in both, in order."""
    values = union1d(ar1, ar2)
    return values[aw.isin(values, ar1) & aw.isin(values, ar2)]


def setdiff1d(ar1: Like, ar2: Like) -> Array:
    """Return the distinct values of the first that are not in the second, in order."""
    values = aw.unique_values(ar1)
    return values[~aw.isin(values, ar2)]


def append(arr: Like, values: Like, axis: int | None = None) -> Array:
    """Join two arrays, which are flattened if there is no axis."""
    return aw.concat([arr, values], axis)


def delete(arr: Like, obj: Any, axis: int | None = None) -> Array:  # noqa: ANN401
    """Return a copy without the parts that `obj` indexes along an axis."""
    lines = aw.ravel(arr) if axis is None else aw.moveaxis(arr, axis, 0)
    kept = aw.ones(len(lines), np.bool_, lines.device)
    kept[obj] = False
    return aw.moveaxis(lines[kept], 0, axis or 0)
