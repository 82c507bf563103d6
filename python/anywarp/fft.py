"""Discrete Fourier transforms, with the Array API's names and NumPy's."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import DTypeLike

from anywarp import _core
from anywarp._core import Array, Device
from anywarp._types import Axes, Like

_FORWARD, _BACKWARD, _FROM_REAL, _TO_REAL = range(4)
_OPPOSITE_NORM: dict[str | None, str] = {None: "forward", "backward": "forward", "forward": "backward"}


def _over_one_axis(transform: int) -> Callable[..., Array]:
    def function(x: Like, /, n: int | None = None, axis: int = -1, norm: str | None = "backward") -> Array:
        """Transform along one axis, cut or filled up to the length `n`."""
        if n is not None and n < 1:
            raise ValueError(f"fft: a transform cannot have the length {n}")
        return _core._fft(x, transform, n, axis, norm or "backward")

    return function


def _over_axes(transform: int, default: tuple[int, ...] | None) -> Callable[..., Array]:
    def function(
        x: Like, /, s: Sequence[int] | None = None, axes: Sequence[int] | None = default, norm: str | None = "backward"
    ) -> Array:
        """Transform along several axes, cut or filled up to the lengths `s`."""
        return _core._fft(x, transform, s, axes, norm or "backward")

    return function


fft, ifft, rfft, irfft = map(_over_one_axis, (_FORWARD, _BACKWARD, _FROM_REAL, _TO_REAL))
fft2, ifft2, rfft2, irfft2 = (_over_axes(kind, (-2, -1)) for kind in (_FORWARD, _BACKWARD, _FROM_REAL, _TO_REAL))
fftn, ifftn, rfftn, irfftn = (_over_axes(kind, None) for kind in (_FORWARD, _BACKWARD, _FROM_REAL, _TO_REAL))


def hfft(x: Like, /, n: int | None = None, axis: int = -1, norm: str | None = "backward") -> Array:
    """Transform a signal with Hermitian symmetry, of which `x` is half."""
    return irfft(_core.conj(x), n, axis, _OPPOSITE_NORM.get(norm, norm))


def ihfft(x: Like, /, n: int | None = None, axis: int = -1, norm: str | None = "backward") -> Array:
    """Undo `hfft`."""
    return _core.conj(rfft(x, n, axis, _OPPOSITE_NORM.get(norm, norm)))


def fftfreq(n: int, /, d: float = 1.0, *, dtype: DTypeLike | None = None, device: Device | None = None) -> Array:
    """Return the frequency of each result of `fft`, for samples `d` apart."""
    steps = _core.arange(n, device=device)
    return _core.astype(_core._where(steps < (n + 1) // 2, steps, steps - n) * (1 / (n * d)), dtype or np.float64)


def rfftfreq(n: int, /, d: float = 1.0, *, dtype: DTypeLike | None = None, device: Device | None = None) -> Array:
    """Return the frequency of each result of `rfft`."""
    return _core.astype(_core.arange(n // 2 + 1, device=device) * (1 / (n * d)), dtype or np.float64)


def _shift(x: Like, axes: Axes, sign: int) -> Array:
    x = _core.asarray(x)
    along = range(x.ndim) if axes is None else np.atleast_1d(axes).tolist()
    return _core.roll(x, [sign * (x.shape[axis] // 2) for axis in along], along)


def fftshift(x: Like, /, axes: Axes = None) -> Array:
    """Move the frequency zero to the centre."""
    return _shift(x, axes, 1)


def ifftshift(x: Like, /, axes: Axes = None) -> Array:
    """Undo `fftshift`."""
    return _shift(x, axes, -1)
