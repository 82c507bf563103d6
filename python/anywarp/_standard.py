"""The Array API's functions that take any number of arguments, or return named tuples."""

from typing import Literal, NamedTuple

import numpy as np

from anywarp import _core
from anywarp._core import Array
from anywarp._types import Like


class _UniqueAll(NamedTuple):
    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


class _UniqueCounts(NamedTuple):
    values: Array
    counts: Array


class _UniqueInverse(NamedTuple):
    values: Array
    inverse_indices: Array


def unique_all(x: Like, /) -> _UniqueAll:
    """Return the distinct values in order, where each first occurs, which one each element is, and their counts."""
    return _UniqueAll(*_core._unique_all(x))


def unique_counts(x: Like, /) -> _UniqueCounts:
    """Return the distinct values in order, and their counts."""
    found = unique_all(x)
    return _UniqueCounts(found.values, found.counts)


def unique_inverse(x: Like, /) -> _UniqueInverse:
    """Return the distinct values in order, and which one each element is."""
    found = unique_all(x)
    return _UniqueInverse(found.values, found.inverse_indices)


def broadcast_arrays(*arrays: Like) -> tuple[Array, ...]:
    """Return read-only views of one shape."""
    return tuple(_core._broadcast_arrays(arrays))


def broadcast_shapes(*shapes: tuple[int, ...]) -> tuple[int, ...]:
    """Return the shape that these broadcast to."""
    return np.broadcast_shapes(*shapes)


def meshgrid(*arrays: Like, indexing: Literal["xy", "ij"] = "xy", sparse: bool = False) -> tuple[Array, ...]:
    """Return the coordinates of a grid. They take no memory inside expressions."""
    if indexing not in {"xy", "ij"}:
        raise ValueError(f"meshgrid: the indexing is 'xy' or 'ij', not {indexing!r}")
    axes = list(range(len(arrays)))
    if indexing == "xy":
        axes[:2] = reversed(axes[:2])
    lines = [
        _core.reshape(x, [-1 if i == axis else 1 for i in range(len(axes))])
        for x, axis in zip(arrays, axes, strict=True)
    ]
    return tuple(map(_core.copy, lines if sparse else broadcast_arrays(*lines)))


def where(condition: Like, x1: Like | None = None, x2: Like | None = None, /) -> Array:
    """Choose from `x1` where `condition` holds, and elsewhere from `x2`. With neither, return `nonzero(condition)`."""
    if (x1 is None) != (x2 is None):
        raise ValueError("where: takes both choices, or neither")
    return _core.nonzero(condition) if x1 is None else _core._where(condition, x1, x2)
