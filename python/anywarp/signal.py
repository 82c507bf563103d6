"""Convolution and correlation, with SciPy's names."""

import numpy as np

from anywarp import _core, _numerics, fft
from anywarp._core import Array
from anywarp._types import Like


def convolve2d(in1: Like, in2: Like, mode: str = "full", boundary: str = "fill", fillvalue: complex = 0) -> Array:
    """Convolve two matrices. `mode` is "full", "same" or "valid", and `boundary` "fill", "wrap" or "symm"."""
    return _core._convolve2d(in1, in2, mode, boundary, fillvalue)


def correlate2d(in1: Like, in2: Like, mode: str = "full", boundary: str = "fill", fillvalue: complex = 0) -> Array:
    """Correlate two matrices, with the options of `convolve2d`."""
    image, weights = _core.asarray(in1), _core.flip(_core.conj(in2))
    if mode != "same":
        return convolve2d(image, weights, mode, boundary, fillvalue)
    middle = tuple(slice(m // 2, m // 2 + n) for n, m in zip(image.shape, weights.shape, strict=False))
    return convolve2d(image, weights, "full", boundary, fillvalue)[middle]


def _operands(in1: Like, in2: Like, mode: str) -> tuple[Array, Array, tuple[slice, ...]]:
    """Return both as arrays, and the part of their full convolution that `mode` keeps."""
    a, b = _core.asarray(in1), _core.asarray(in2)
    if a.ndim != b.ndim or 0 in {a.ndim, a.size, b.size}:
        raise ValueError(f"convolve: needs arrays of as many axes that are not empty, and got {a.shape} and {b.shape}")
    if mode not in {"full", "same", "valid"}:
        raise ValueError(f"convolve: the mode is full, same or valid, not {mode!r}")
    pairs = list(zip(a.shape, b.shape, strict=True))
    if mode == "valid" and any(n < m for n, m in pairs) and any(n > m for n, m in pairs):
        raise ValueError(f"convolve: in the mode valid, one of {a.shape} and {b.shape} must fit in the other")
    same, valid = (slice((m - 1) // 2, (m - 1) // 2 + n) for n, m in pairs), (slice(min(p) - 1, max(p)) for p in pairs)
    return a, b, () if mode == "full" else tuple(same if mode == "same" else valid)


def fftconvolve(in1: Like, in2: Like, mode: str = "full") -> Array:
    """Convolve arrays of any number of axes through their Fourier transforms, which suits two large ones."""
    a, b, kept = _operands(in1, in2, mode)
    shape, axes = np.add(a.shape, b.shape) - 1, range(a.ndim)
    forward, back = (fft.fftn, fft.ifftn) if "c" in {a.dtype.kind, b.dtype.kind} else (fft.rfftn, fft.irfftn)
    return back(forward(a, shape, axes) * forward(b, shape, axes), shape, axes)[kept]


def convolve(in1: Like, in2: Like, mode: str = "full", method: str = "auto") -> Array:
    """Convolve arrays of any number of axes. The `method` "direct" is for one or two; "auto" takes it where it can."""
    a, b, kept = _operands(in1, in2, mode)
    if method not in {"auto", "direct", "fft"} or (method == "direct" and a.ndim > 2):
        raise ValueError(f"convolve: the method for {a.ndim} axes cannot be {method!r}")
    if method != "fft" and a.ndim <= 2:
        return (convolve2d if a.ndim == 2 else _numerics.convolve)(*sorted((a, b), key=lambda x: -x.size))[kept]
    result, dtype = fftconvolve(a, b, mode), np.result_type(a.dtype, b.dtype)
    return _core.astype(result if dtype.kind in "fc" else _core.round(result), dtype)


def correlate(in1: Like, in2: Like, mode: str = "full", method: str = "auto") -> Array:
    """Correlate arrays of any number of axes, with the options of `convolve`."""
    return convolve(in1, _core.flip(_core.conj(in2)), mode, method)
