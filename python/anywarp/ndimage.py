"""Filtering an image, and finding and measuring its connected parts, with SciPy's names."""

import numpy as np

from anywarp import _core
from anywarp._core import Array
from anywarp._filters import (
    Output,
    _deliver,
    convolve,
    convolve1d,
    correlate,
    correlate1d,
    gaussian_filter,
    laplace,
    maximum_filter,
    median_filter,
    minimum_filter,
    sobel,
    uniform_filter,
)
from anywarp._types import Like

__all__ = [
    "center_of_mass", "convolve", "convolve1d", "correlate", "correlate1d", "gaussian_filter", "label", "laplace",
    "maximum_filter", "mean", "median_filter", "minimum_filter", "sobel", "sum_labels", "uniform_filter",
]  # fmt: skip

# ruff: noqa: A002 - SciPy's name is `input`


def label(input: Like, structure: Like | None = None, output: Output = None) -> tuple[Array, int] | int:
    """Give the connected parts of what is not zero the numbers from 1, and count them.

    `structure` is 3 long on each axis, and says which neighbours join; by default, those that share a face.
    If `output` is an array, it gets the numbers, and only the count is returned.
    """
    image = _core.asarray(input)
    flags: list[int] = []
    if structure is not None:
        joins = _core.asarray(structure, device=image.device).get()
        if joins.shape != (3,) * image.ndim:
            raise ValueError(f"label: the structure must have the shape {(3,) * image.ndim}, not {joins.shape}")
        flags = np.ravel(joins != 0).tolist()
    labels, count = _core._label(image, flags)
    labels = labels if output is None else _deliver(labels, output, labels.dtype)
    return count if isinstance(output, Array) else (labels, count)


def sum_labels(input: Like, labels: Like | None = None, index: Like | None = None) -> Array:
    """Return the sum under each label in `index`, or with no index under all labels above zero."""
    return _core._sum_labels(input, labels, index)


def mean(input: Like, labels: Like | None = None, index: Like | None = None) -> Array:
    """Return the mean under each label in `index`, or with no index under all labels above zero."""
    return sum_labels(input, labels, index) / sum_labels(_core.ones_like(input, np.float64), labels, index)


def center_of_mass(input: Like, labels: Like | None = None, index: Like | None = None) -> Array:
    """Return the coordinates of each label's centre of mass, along the result's last axis."""
    return _core._center_of_mass(input, labels, index)
