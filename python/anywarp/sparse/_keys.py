"""What stands between a sparse matrix's brackets. Each half becomes a range, or an array of valid indices."""

import operator
from typing import Any

import numpy as np

from anywarp import _core
from anywarp._core import Array, Device
from anywarp.sparse._base import Shape, on


def resolve(given: Any, extent: int, what: str, device: Device) -> Array:
    """Turn a number, a mask or an array of numbers into indices from zero."""
    if not isinstance(given, int | np.integer):
        return _core._sparse.resolve_indices(on(device, given), extent, what)
    if not -extent <= given < extent:
        raise IndexError(f"{what} index {given} is out of range for {extent} {what}s")
    return _core.asarray(operator.index(given) % extent, device=device)


def parse(key: Any, shape: Shape, device: Device) -> tuple[Any, Any]:
    """Return the rows and the columns."""
    halves = key if isinstance(key, tuple) else (key, ...)
    if len(halves) != 2:
        raise IndexError(f"a sparse matrix takes one or two indices, not {len(halves)}")
    rows, columns = (
        range(extent)[slice(None) if half is ... else half]
        if half is ... or isinstance(half, slice)
        else resolve(half, extent, what, device)
        for half, extent, what in zip(halves, shape, ("row", "column"), strict=True)
    )
    return rows, columns


def as_array(half: Any, device: Device) -> Array:
    """Write out a range."""
    return _core.arange(half.start, half.stop, half.step, device=device) if isinstance(half, range) else half


def is_all(half: Any, extent: int) -> bool:
    """Tell whether it is ``:``."""
    return isinstance(half, range) and half == range(extent)


def is_outer(rows: Array, columns: Array) -> bool:
    """Tell whether they are a column and a row, and so name a block."""
    return bool(rows.ndim == 2 and rows.shape[1] == 1 and columns.shape in {(columns.size,), (1, columns.size)})
