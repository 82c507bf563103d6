"""Convolution, with SciPy's names."""

from anywarp import _core
from anywarp._core import Array
from anywarp._types import Like


def convolve2d(in1: Like, in2: Like, mode: str = "full", boundary: str = "fill", fillvalue: complex = 0) -> Array:
    """Convolve two matrices. `mode` is "full", "same" or "valid", and `boundary` "fill", "wrap" or "symm"."""
    return _core._convolve2d(in1, in2, mode, boundary, fillvalue)
