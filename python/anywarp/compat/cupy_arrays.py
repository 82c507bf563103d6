"""`cupy.ndarray`, and our functions made to take and return it."""

import sys
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

import anywarp as aw
from anywarp import _attributes, _copies, _core, _methods
from anywarp._core import Array
from anywarp._flavours import OPERATORS, VIEWS, Flags, Flavour, in_order
from anywarp.compat import _raw
from anywarp.compat.cupy_cuda import Device, MemoryPointer

# CuPy lets these mix the host's arrays with the device's.
_MIXING = {
    "allclose", "isclose", "array_equal", "histogram", "pad", "take", "reshape", "tile", "repeat", "roll", "quantile",
    "percentile", "append", "delete", "broadcast_to", "result_type", "split", "array_split", "copyto",
}  # fmt: skip


def refuse_host_arrays(*values: Any) -> None:
    _raw.refuse_host_arrays(values, "copy it with cupy.asarray")


def _holds_ours(values: Sequence[Any]) -> bool:
    return any(isinstance(x, Array) or (type(x) in {list, tuple} and _holds_ours(x)) for x in values)


class ndarray(Flavour):
    """An `anywarp.Array` that behaves as CuPy's."""

    def __init__(
        self,
        shape: Any,
        dtype: DTypeLike = float,
        memptr: MemoryPointer | None = None,
        strides: Any = None,
        order: str = "C",
    ) -> None:
        made = in_order(aw.empty if memptr is None else aw.zeros, shape, order, dtype)  # Zeros take no memory.
        if memptr is not None or strides is not None:
            steps = np.array(made.strides if strides is None else strides, int)
            if np.any(steps % made.itemsize):
                raise ValueError(f"the strides {strides} are no whole numbers of {made.dtype} elements")
            start = made if memptr is None else memptr.bytes[:0].view(dtype)
            made = _core._with_layout(start, made.shape, steps // made.itemsize)
        super().__init__(made)

    @property
    def data(self) -> MemoryPointer:
        return MemoryPointer.to(Array(self))

    @property
    def device(self) -> Device:
        return Device(_attributes.number_of(Array(self).device))

    flags = property(Flags)

    def get(
        self, stream: Any = None, order: str = "C", out: NDArray[Any] | None = None, blocking: bool = True
    ) -> NDArray[Any]:
        with _copies.on(stream):
            host = _copies.read(self, out, None if blocking else stream or _core.current_stream())
        return host if out is not None else np.asarray(host, order=order)  # type: ignore[call-overload]

    def set(self, arr: NDArray[Any], stream: Any = None) -> None:
        _copies.write(self, arr, stream)

    def astype(
        self, dtype: DTypeLike, order: str = "K", casting: None = None, subok: None = None, copy: bool = True
    ) -> Any:
        return _ordered(aw.astype(Array(self), dtype, copy), order)

    def copy(self, order: str = "C") -> Any:
        return _ordered(aw.copy(Array(self)), order)

    def __repr__(self) -> str:
        plain = self.dtype in {np.dtype(kind) for kind in (bool, int, float, complex)} and self.size > 0
        return f"array({_methods._show(Array(self), ', ', 'array(')}{'' if plain else f', dtype={self.dtype}'})"

    def __reduce__(self) -> tuple[Any, ...]:
        return array, (self.get(),)

    def __array__(self, *_: Any, **__: Any) -> Any:
        raise TypeError("Implicit conversion to a NumPy array is not allowed; .get() copies to the host")

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        refuse_host_arrays(*inputs)
        result = self.returned_by(Array.__array_ufunc__)(self, ufunc, method, *inputs, **options)
        return result[0] if "out" in options else result

    def __array_function__(self, function: Any, _: Any, arguments: Any, options: Any) -> Any:
        found: Any = sys.modules.get("cupy") or __import__("cupy")
        try:
            for name in (*function.__module__.split(".")[1:], function.__name__):
                found = getattr(found, name)
        except AttributeError as error:
            raise TypeError(f"{error}; to use NumPy's on a copy, call .get()") from None
        return found(*arguments, **options)

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"anywarp lacks cupy.ndarray.{name}" if name[0] != "_" else name)


ndarray.inherit([*OPERATORS, "dot"], refuse_host_arrays)
ndarray.inherit([*VIEWS, *_methods._FUNCTIONS, "flatten", "compress", "real", "imag", "mT"])
ndarray.__hash__ = None  # type: ignore[assignment]
ndarray.__name__ = ndarray.__qualname__ = "ndarray"


def _ordered(x: Array, order: str | None) -> Any:
    return ndarray.of(
        aw.asfortranarray(x) if order in {"F", "f"} else aw.ascontiguousarray(x) if order in {"C", "c"} else x
    )


def array(
    obj: Any,
    dtype: DTypeLike | None = None,
    copy: bool = True,
    order: str = "K",
    subok: bool = False,
    ndmin: int = 0,
    *,
    blocking: bool = False,
) -> Any:
    if isinstance(obj, np.ndarray) and dtype is None:
        x = _copies.upload(obj) if obj.dtype.isnative else aw.asarray(obj)
    else:
        x = Array(aw.asarray(obj, dtype, copy=copy or None))
    return _ordered(aw.expand_dims(x, range(ndmin - x.ndim)), order)


def asarray(a: Any, dtype: DTypeLike | None = None, order: str | None = None, *, blocking: bool = False) -> Any:
    if isinstance(a, ndarray) and order is None and (dtype is None or a.dtype == dtype):
        return a
    return array(a, dtype, False, order or "K")


def asnumpy(
    a: Any, stream: Any = None, order: str = "C", out: NDArray[Any] | None = None, *, blocking: bool = True
) -> Any:
    on_device = isinstance(a, Array) or hasattr(a, "__cuda_array_interface__")
    return asarray(a).get(stream, order, out, blocking) if on_device else np.asarray(a, order=order)  # type: ignore[call-overload]


def creating(make: Callable[..., Array]) -> Callable[..., Any]:
    return lambda shape, dtype=float, order="C": ndarray.of(in_order(make, shape, order, dtype))


def creating_like(make: Callable[..., Array]) -> Callable[..., Any]:
    def function(
        a: Any, dtype: DTypeLike | None = None, order: str = "K", subok: None = None, shape: Any = None
    ) -> Any:
        flags = Flags(a) if isinstance(a, Array) else a.flags
        order = "F" if order in {"K", "A"} and flags.f_contiguous and not flags.c_contiguous else order
        return creating(make)(a.shape if shape is None else shape, a.dtype if dtype is None else dtype, order)

    return function


class _Ufunc:
    def __init__(self, ours: Any) -> None:
        self.__name__, self._call = ours.__name__, on_device_only(ours)
        vars(self).update(
            {name: ndarray.returned_by(getattr(ours, name)) for name in ("at", "reduce", "accumulate", "outer")}
        )

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return self._call(*arguments, **options)


def on_device_only(function: Callable[..., Any]) -> Callable[..., Any]:
    """Return `function` for CuPy's arrays, refusing the host's."""
    adapted = ndarray.returned_by(function)

    def call(*arguments: Any, **options: Any) -> Any:
        refuse_host_arrays(*arguments)
        return adapted(*arguments, **options)

    call.__name__, call.__doc__ = adapted.__name__, adapted.__doc__
    return call


def _unmixed(function: Callable[..., Any]) -> Callable[..., Any]:
    lenient, strict = ndarray.returned_by(function), on_device_only(function)

    def call(*arguments: Any, **options: Any) -> Any:
        return (strict if _holds_ours(arguments) else lenient)(*arguments, **options)

    call.__name__, call.__doc__ = strict.__name__, strict.__doc__
    return call


def adapt(name: str, thing: Any) -> Any:
    """Return one of our public things as CuPy has it."""
    if isinstance(thing, _core.Ufunc):
        return _Ufunc(thing)
    if not callable(thing) or isinstance(thing, type):
        return thing
    return ndarray.returned_by(thing) if name in _MIXING else _unmixed(thing)


def adapt_all(module: ModuleType, adapter: Callable[[str, Any], Any] = adapt) -> dict[str, Any]:
    """Return the functions and classes that one of our modules defines or lists."""
    names = getattr(module, "__all__", None) or [
        name
        for name, thing in vars(module).items()
        if name[0] != "_" and callable(thing) and name not in {"Array", "Device"}
        and (getattr(thing, "__module__", None) or "anywarp").startswith("anywarp")
    ]  # fmt: skip
    return {name: adapter(name, thing) for name in names if not isinstance(thing := getattr(module, name), ModuleType)}
