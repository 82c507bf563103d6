"""Arrays on a device and for copying to one, with Numba's names."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from anywarp import _copies, _core
from anywarp._core import Array
from anywarp._flavours import VIEWS, Flags, Flavour, in_order
from anywarp.cuda.types import as_dtype

# ruff: noqa: ARG001 - the signatures are Numba's, and its flags for pinned memory are hints
_Stream: TypeAlias = _core.Stream | int
_Shape: TypeAlias = int | Sequence[int]


def _on_host(value: Any) -> Any:
    if isinstance(value, DeviceNDArray):
        return value.copy_to_host()
    return type(value)(map(_on_host, value)) if type(value) in {tuple, list} else value


class DeviceNDArray(Flavour):
    """An `anywarp.Array` that behaves as Numba's: an element is read as a number, and NumPy copies it to the host."""

    def copy_to_host(self, ary: NDArray[Any] | None = None, stream: _Stream = 0) -> NDArray[Any]:
        """Copy into `ary`, or into a new NumPy array."""
        return _copies.read(self, ary, stream)

    def copy_to_device(self, ary: NDArray[Any] | Array, stream: _Stream = 0) -> None:
        """Copy into this from an array of the same shape and type."""
        if (ary.shape, ary.dtype) != (self.shape, self.dtype):
            raise ValueError(f"cannot copy a {ary.dtype} array of {ary.shape} into a {self.dtype} one of {self.shape}")
        if not isinstance(ary, Array):
            return _copies.write(self, ary, stream)
        with _copies.on(stream):
            return self.__setitem__(..., ary)  # type: ignore[no-any-return]

    def is_c_contiguous(self) -> bool:
        """Return whether it is contiguous in C's order."""
        return Flags(self).c_contiguous

    def is_f_contiguous(self) -> bool:
        """Return whether it is contiguous in Fortran's order."""
        return Flags(self).f_contiguous

    def split(self, section: int) -> Iterator["DeviceNDArray"]:
        """Give views of `section` rows each."""
        return (self[start : start + section] for start in range(0, len(self), section))

    flags = property(Flags)
    alloc_size = Array.nbytes

    def __getitem__(self, key: Any) -> Any:
        """Return a view, or an element's value."""
        part = Array.__getitem__(self, key)
        return self.of(part) if part.ndim else part.get()[()]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        """Copy to the host."""
        if copy is False:
            raise ValueError("an array on a device reaches the host only as a copy")
        return np.asarray(self.copy_to_host(), dtype)

    def __array_function__(self, function: Any, _: Any, arguments: Any, options: Any) -> Any:
        """Run NumPy's function on copies."""
        if isinstance(options.get("out"), Array | tuple):
            raise TypeError("NumPy cannot write to an array on a device")
        return function(*_on_host(arguments), **{name: _on_host(value) for name, value in options.items()})

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        """Run a ufunc on copies or, if it is to write to the device, there."""
        if any(isinstance(x, Array) for x in options.get("out", ())) or method == "at":
            return Array.__array_ufunc__(self, ufunc, method, *inputs, **options)
        return getattr(ufunc, method)(*_on_host(inputs), **options)


DeviceNDArray.inherit(VIEWS)


def _dtype(value: Any) -> np.dtype[Any]:
    found = as_dtype(value)
    return np.dtype(value) if found is None else found


def _order(ary: Any, strides: object = None) -> str:
    if strides is not None:
        raise NotImplementedError("anywarp lacks arrays with strides of one's own; give an order, or slice")
    flags = Flags(ary) if isinstance(ary, Array) else getattr(ary, "flags", None)
    return "F" if flags and flags.f_contiguous and not flags.c_contiguous else "C"


def to_device(obj: Any, stream: _Stream = 0, copy: bool = True, to: DeviceNDArray | None = None) -> DeviceNDArray:
    """Copy to the current device, or into `to`. What is on a device already is shared."""
    if to is None and is_cuda_array(obj):
        return as_cuda_array(obj)
    obj = obj if isinstance(obj, Array) else np.asanyarray(obj)
    made = device_array_like(obj, stream) if to is None else to
    if copy:
        made.copy_to_device(
            obj if isinstance(obj, Array) else obj.astype(obj.dtype.newbyteorder("="), copy=False), stream
        )
    return made


def device_array(
    shape: _Shape, dtype: Any = np.float64, strides: None = None, order: str = "C", stream: _Stream = 0
) -> DeviceNDArray:
    """Return an array whose elements are not set."""
    _order(None, strides)
    with _copies.on(stream):
        return DeviceNDArray.of(in_order(_core.empty, shape, order, _dtype(dtype)))  # type: ignore[no-any-return]


def device_array_like(ary: Any, stream: _Stream = 0) -> DeviceNDArray:
    """Return one with the shape, type and order of `ary`."""
    return device_array(ary.shape, ary.dtype, None, _order(ary), stream)


def pinned_array(shape: _Shape, dtype: Any = np.float64, strides: None = None, order: str = "C") -> NDArray[Any]:
    """Return a NumPy array in page-locked memory, which streams copy without making the host wait."""
    _order(None, strides)
    return in_order(_core.pinned_empty, shape, order, _dtype(dtype))  # type: ignore[no-any-return]


def pinned_array_like(ary: Any) -> NDArray[Any]:
    """Return one with the shape, type and order of `ary`."""
    return pinned_array(ary.shape, ary.dtype, None, _order(ary))


def mapped_array(
    shape: _Shape, dtype: Any = np.float64, strides: None = None, order: str = "C", stream: _Stream = 0, **hints: bool
) -> NDArray[Any]:
    """Return an array for both the host and kernels. It is a pinned one, which each launch copies in and back."""
    return pinned_array(shape, dtype, strides, order)


managed_array, mapped_array_like = mapped_array, pinned_array_like


@contextmanager
def pinned(*arylist: NDArray[Any]) -> Iterator[None]:
    """Stand for Numba's hint that these arrays will be copied. Those copies make the host wait."""
    yield


@contextmanager
def defer_cleanup() -> Iterator[None]:
    """Keep freeing from making the host wait, which the pool does anyway."""
    yield


def is_cuda_array(obj: object) -> bool:
    """Return whether `obj` is an array on a device."""
    return isinstance(obj, Array) or hasattr(obj, "__cuda_array_interface__")


def as_cuda_array(obj: object, sync: bool = True) -> DeviceNDArray:
    """Return a view of any library's array on a device. Streams are always ordered."""
    if not is_cuda_array(obj):
        raise TypeError(f"a {type(obj).__name__} is not on a device; copy it with to_device")
    return DeviceNDArray.of(Array(_core.asarray(obj)))  # type: ignore[no-any-return]
