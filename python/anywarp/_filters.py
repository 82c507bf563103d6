"""SciPy's filters of images. `anywarp.ndimage` has them."""

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from anywarp import _core as aw
from anywarp._core import Array
from anywarp._spellings import asnumpy, pad
from anywarp._types import Like

# ruff: noqa: A002, PLR0913, PLR0917 - the signatures are SciPy's
Output: TypeAlias = Array | DTypeLike | None
_PADDINGS = {
    "reflect": "symmetric", "grid-mirror": "symmetric", "mirror": "reflect", "nearest": "edge", "wrap": "wrap",
    "grid-wrap": "wrap", "constant": "constant", "grid-constant": "constant",
}  # fmt: skip


def _deliver(result: Array, output: Output, dtype: DTypeLike) -> Array:
    """Return `result` in the array `output`, or as the type `output`, or else as `dtype`."""
    if not isinstance(output, Array):
        return aw.astype(result, dtype if output is None else output)
    if output.shape != result.shape:
        raise ValueError(f"the output has the shape {output.shape}, and the result {result.shape}")
    output[...] = aw.astype(result, output.dtype, False)
    return output


def _padded(image: Array, window: Sequence[int], mode: str, cval: float) -> Array:
    if mode not in _PADDINGS:
        raise ValueError(f"the mode is one of {', '.join(_PADDINGS)}, not {mode!r}")
    if len(window) != image.ndim or min(window, default=0) < 1:
        raise ValueError(f"a window of the shape {tuple(window)} does not suit an image of {image.ndim} axes")
    return pad(image, [(n // 2, (n - 1) // 2) for n in window], _PADDINGS[mode], constant_values=cval)


def _shifts(padded: Array, shape: Sequence[int], places: NDArray[Any]) -> Iterator[Array]:
    return (padded[tuple(slice(i, i + n) for i, n in zip(place, shape, strict=True))] for place in places.tolist())


def correlate(input: Like, weights: Like, output: Output = None, mode: str = "reflect", cval: float = 0.0) -> Array:
    """Return the weighted sum of each element's neighbours. It is computed in double precision."""
    image, taps = aw.asarray(input), asnumpy(weights)
    wide = np.result_type(image.dtype, taps.dtype, np.float64)
    padded = _padded(aw.astype(image, wide), taps.shape, mode, cval)
    if image.ndim == 2:
        total = aw._convolve2d(padded, aw.asarray(np.flip(taps.conj()), wide, device=image.device), "valid", "fill", 0)
    else:
        terms = zip(_shifts(padded, image.shape, np.argwhere(taps)), taps[taps != 0].conj().tolist(), strict=True)
        total = sum((part * tap for part, tap in terms), aw.zeros_like(image, wide))
    return _deliver(total, output, image.dtype)


def convolve(input: Like, weights: Like, output: Output = None, mode: str = "reflect", cval: float = 0.0) -> Array:
    """Like `correlate`, with the weights reversed."""
    taps = np.flip(asnumpy(weights)).conj()
    return correlate(input, np.pad(taps, [(1 - n % 2, 0) for n in taps.shape]), output, mode, cval)


def _along(input: Like, weights: Like, axis: int) -> NDArray[Any]:
    shape = [1] * aw.asarray(input).ndim
    shape[axis] = -1
    return asnumpy(weights).reshape(shape)


def correlate1d(
    input: Like, weights: Like, axis: int = -1, output: Output = None, mode: str = "reflect", cval: float = 0.0
) -> Array:
    """Correlate along one axis."""
    return correlate(input, _along(input, weights, axis), output, mode, cval)


def convolve1d(
    input: Like, weights: Like, axis: int = -1, output: Output = None, mode: str = "reflect", cval: float = 0.0
) -> Array:
    """Convolve along one axis."""
    return convolve(input, _along(input, weights, axis), output, mode, cval)


def _separable(input: Like, lines: Sequence[Like | None], output: Output, mode: str, cval: float) -> Array:
    """Correlate along each axis in turn, rounding to the output's type each time, as SciPy does."""
    image = aw.asarray(input)
    dtype = image.dtype if output is None else output.dtype if isinstance(output, Array) else output
    for axis, weights in enumerate(lines):
        image = image if weights is None else correlate1d(image, weights, axis, dtype, mode, cval)
    return _deliver(image, output, image.dtype)


def _for_each_axis(input: Like, value: Any) -> list[Any]:  # noqa: ANN401
    return list(np.broadcast_to(value, aw.asarray(input).ndim).tolist())


def gaussian_filter(
    input: Like, sigma: Like, *, output: Output = None, mode: str = "reflect", cval: float = 0.0, truncate: float = 4.0
) -> Array:
    """Blur with a Gaussian of the deviation `sigma`, or of one for each axis."""

    def bell(width: float) -> NDArray[np.float64]:
        reach = int(truncate * width + 0.5)
        values = np.exp(-0.5 * (np.arange(-reach, reach + 1) / width) ** 2)
        return np.asarray(values / values.sum())

    return _separable(input, [bell(x) if x > 0 else None for x in _for_each_axis(input, sigma)], output, mode, cval)


def uniform_filter(
    input: Like, size: Like = 3, output: Output = None, mode: str = "reflect", cval: float = 0.0
) -> Array:
    """Return the mean of each element's box."""
    image = aw.asarray(input)
    dtype = image.dtype if output is None else output.dtype if isinstance(output, Array) else output
    for axis, count in enumerate(_for_each_axis(input, size)):
        sums = correlate1d(image, np.ones(count), axis, np.promote_types(image.dtype, np.float64), mode, cval)
        image = aw.astype(sums / count, dtype)
    return _deliver(image, output, dtype)


def sobel(input: Like, axis: int = -1, output: Output = None, mode: str = "reflect", cval: float = 0.0) -> Array:
    """Return the smoothed difference along an axis."""
    lines: list[Like | None] = [[1, 2, 1]] * aw.asarray(input).ndim
    lines[axis] = None
    dtype = output.dtype if isinstance(output, Array) else output
    return _separable(correlate1d(input, [-1, 0, 1], axis, dtype, mode, cval), lines, output, mode, cval)


def laplace(input: Like, output: Output = None, mode: str = "reflect", cval: float = 0.0) -> Array:
    """Return the sum of the second differences."""
    image = aw.asarray(input)
    dtype = output.dtype if isinstance(output, Array) else output
    parts = (correlate1d(image, [1, -2, 1], axis, dtype, mode, cval) for axis in range(image.ndim))
    return _deliver(reduce(aw.add, parts), output, image.dtype)


def _neighbours(input: Like, size: Like | None, footprint: Like | None, mode: str, cval: float) -> Iterator[Array]:
    if size is None and footprint is None:
        raise ValueError("a filter needs a size or a footprint")
    image = aw.asarray(input)
    chosen = np.ones(_for_each_axis(image, size)) if footprint is None else asnumpy(footprint)
    return _shifts(_padded(image, chosen.shape, mode, cval), image.shape, np.argwhere(chosen))


def _ranking(pick: Any, doc: str) -> Any:  # noqa: ANN401
    def function(
        input: Like,
        size: Like | None = None,
        footprint: Like | None = None,
        output: Output = None,
        mode: str = "reflect",
        cval: float = 0.0,
    ) -> Array:
        return _deliver(pick(list(_neighbours(input, size, footprint, mode, cval))), output, aw.asarray(input).dtype)

    function.__doc__ = doc
    return function


maximum_filter = _ranking(lambda parts: reduce(aw.maximum, parts), "Return the greatest of each element's neighbours.")
minimum_filter = _ranking(lambda parts: reduce(aw.minimum, parts), "Return the least of each element's neighbours.")
median_filter = _ranking(
    lambda parts: aw.sort(aw.stack(parts, -1))[..., len(parts) // 2],
    "Return the middle one of each element's neighbours.",
)
