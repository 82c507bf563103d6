"""The methods of `Array` and `Ufunc` that only pass on to a function, and NumPy's dispatch to ours."""

from collections.abc import Callable, Iterator
from importlib import import_module
from types import ModuleType
from typing import Any, NoReturn

import numpy as np

import anywarp
from anywarp import _core
from anywarp._core import Array, Ufunc

# ruff: noqa: ANN401 - these take and return whatever the functions do
_FUNCTIONS = (
    "all", "any", "argmax", "argmin", "argsort", "astype", "clip", "conj", "conjugate", "copy", "cumprod", "cumsum",
    "diagonal", "dot", "max", "mean", "min", "nonzero", "prod", "ravel", "repeat", "round", "searchsorted", "squeeze",
    "std", "sum", "swapaxes", "take", "trace", "var",
)  # fmt: skip
_FOLDS = {
    "add": "sum",
    "multiply": "prod",
    "maximum": "max",
    "minimum": "min",
    "logical_and": "all",
    "logical_or": "any",
}
_SCANS = {"add": "cumulative_sum", "multiply": "cumulative_prod"}
_NO_COPY = "to use NumPy's on a copy, call .get()"


def _forward(name: str) -> Callable[..., Any]:
    def method(*arguments: Any, **options: Any) -> Any:
        return getattr(anywarp, name)(*arguments, **options)

    method.__doc__ = f"Return `anywarp.{name}` of this array."
    return method


def _tuple_or_spread(values: tuple[Any, ...]) -> Any:
    return values[0] if len(values) == 1 else values


class _ArrayMethods:
    def reshape(self: Array, *shape: Any, copy: bool | None = None) -> Array:
        return _core.reshape(self, _tuple_or_spread(shape), copy)

    def transpose(self: Array, *axes: Any) -> Array:
        return _core.permute_dims(self, _tuple_or_spread(axes) if axes else None)

    def flatten(self: Array) -> Array:
        return _core.reshape(self, self.size, True)

    def view(self: Array, dtype: Any = None) -> Array:
        return _core._view(self, self.dtype if dtype is None else dtype)

    def compress(self: Array, condition: Any, axis: int | None = None) -> Array:
        return anywarp.compress(condition, self, axis)

    def fill(self: Array, value: complex) -> None:
        self[...] = value

    def sort(self: Array, axis: int = -1) -> None:
        self[...] = _core.sort(self, axis)

    def tolist(self: Array) -> Any:
        return self.get().tolist()

    def __iter__(self: Array) -> Iterator[Array]:
        return map(self.__getitem__, range(len(self)))

    def __contains__(self: Array, value: Any) -> bool:
        return bool(_core.any(self == value))

    def __divmod__(self: Array, other: Any) -> tuple[Array, Array]:
        return self // other, self % other

    def __copy__(self: Array) -> Array:
        return _core.copy(self)

    def __deepcopy__(self: Array, _: Any) -> Array:
        return _core.copy(self)

    def __reduce__(self: Array) -> tuple[Any, ...]:
        return anywarp.array, (self.get(),)

    def __format__(self: Array, spec: str) -> str:
        return format(self.item(), spec) if spec else str(self)

    def __str__(self: Array) -> str:
        return _show(self, " ", "")

    def __repr__(self: Array) -> str:
        return f"Array({_show(self, ', ', 'Array(')}, dtype={self.dtype}, device='{self.device}')"

    def __array_namespace__(self: Array, /, *, api_version: str | None = None) -> ModuleType:
        if api_version not in {None, *import_module("anywarp._types").API_VERSIONS}:
            raise ValueError(f"version {api_version!r} of the Array API standard is not supported")
        return anywarp

    def __array__(self: Array, *_: Any, **__: Any) -> NoReturn:
        raise TypeError(f"an array on {self.device} is not copied to the host silently; call .get()")

    def __array_ufunc__(self: Array, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        ours = getattr(getattr(anywarp, ufunc.__name__, None), method, None)
        if ours is None:
            raise TypeError(
                f"anywarp has no {ufunc.__name__}{'' if method == '__call__' else '.' + method}; {_NO_COPY}"
            )
        if "out" in options:
            (options["out"],) = options["out"]
        return ours(*inputs, **options)

    def __array_function__(self: Array, function: Any, _: Any, arguments: Any, options: Any) -> Any:
        path = [*function.__module__.split(".")[1:], function.__name__]
        ours: Any = anywarp
        for name in path:
            ours = getattr(ours, name, None)
        if ours is None:
            raise TypeError(f"anywarp has no {'.'.join(path)}; {_NO_COPY}")
        return ours(*arguments, **options)


def _show(x: Array, separator: str, prefix: str) -> str:
    """Print as NumPy does, but fetch only the corners of a large array."""
    options = np.get_printoptions()
    edge, summary = options["edgeitems"], x.size > options["threshold"]
    for axis, extent in enumerate(x.shape if summary else ()):
        if extent > 2 * edge:
            x = _core.take(x, [*range(edge + 1), *range(-edge, 0)], axis)
    return np.array2string(x.get(), separator=separator, prefix=prefix, threshold=0 if summary else None)


def _by_name(ufunc: Ufunc, method: str, names: dict[str, str]) -> Any:
    if ufunc.__name__ not in names:
        raise NotImplementedError(f"{ufunc.__name__}.{method} is not supported; it is for {', '.join(names)}")
    return getattr(_core, names[ufunc.__name__])


class _UfuncMethods:
    def reduce(self: Ufunc, x: Any, axis: Any = 0, **options: Any) -> Array:
        return _by_name(self, "reduce", _FOLDS)(x, axis, **options)

    def accumulate(self: Ufunc, x: Any, axis: int = 0, **options: Any) -> Array:
        return _by_name(self, "accumulate", _SCANS)(x, axis, **options)

    def outer(self: Ufunc, a: Any, b: Any) -> Array:
        return self(_core.expand_dims(a, range(-np.ndim(b), 0)), b)


for _name in _FUNCTIONS:
    setattr(Array, _name, _forward(_name))
for _target, _source in ((Array, _ArrayMethods), (Ufunc, _UfuncMethods)):
    for _name, _method in vars(_source).items():
        if callable(_method):
            setattr(_target, _name, _method)
