"""Copies between NumPy and a device as other libraries make them: on a given stream, and keeping Fortran's order."""

from contextlib import AbstractContextManager, nullcontext, suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from anywarp import _core
from anywarp._core import Array, Stream


def on(stream: Stream | int | None) -> AbstractContextManager[object]:
    """Make a stream the current one; None and 0 leave that as it is."""
    if not isinstance(stream, Stream) and stream not in {None, 0}:
        raise TypeError(f"a stream is needed, not {stream!r}")
    return stream or nullcontext()


def upload(host: Any, stream: Stream | int | None = None) -> Array:
    """Return a copy on the current device, in the same order."""
    host = np.asanyarray(host)
    flipped = host.flags.f_contiguous and not host.flags.c_contiguous
    with on(stream):
        x = _core.empty(host.shape[::-1] if flipped else host.shape, host.dtype)
        write(x, host.T if flipped else host, stream)
    return x.T if flipped else x


def write(x: Array, host: NDArray[Any], stream: Stream | int | None = None) -> None:
    """Copy into `x`. With a stream and pinned memory, the host does not wait."""
    if np.ma.isMaskedArray(host):
        raise TypeError("a masked array would lose its mask on a device; pass its .filled()")
    with on(stream):
        if stream:
            with suppress(ValueError):
                return Array.set(x, host, blocking=False)  # type: ignore[no-any-return]
        return Array.set(x, host)  # type: ignore[no-any-return]


def read(x: Array, host: NDArray[Any] | None = None, stream: Stream | int | None = None) -> NDArray[Any]:
    """Copy to the host, into `host` or a new array in the same order. It waits as `write` does."""
    x = Array(x)
    if _core._layout(x) == "F" and (host is None or host.flags.f_contiguous):
        flipped = read(x.T, None if host is None else host.T, stream)
        return flipped.T if host is None else host
    with on(stream):
        if stream and host is not None:
            with suppress(ValueError):
                return x.get(out=host, blocking=False)  # type: ignore[no-any-return]
        return x.get(out=host)  # type: ignore[no-any-return]
