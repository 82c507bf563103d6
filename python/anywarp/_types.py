"""Element types, which are NumPy's, and what the Array API standard asks about them."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from anywarp import _core, _exit, _methods  # noqa: F401 - every module that makes arrays comes here, and needs them whole
from anywarp._core import Array, Device

API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")
NAMES = (
    "bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64",
    "float16", "float32", "float64", "complex64", "complex128",
)  # fmt: skip

Like: TypeAlias = Array | ArrayLike
Axes: TypeAlias = int | tuple[int, ...] | None


def _dtype_of(value: Any) -> Any:  # noqa: ANN401
    return value.dtype if isinstance(value, Array) else value


class _FloatInfo(NamedTuple):
    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    tiny: float
    dtype: np.dtype[Any]


def finfo(type: Array | DTypeLike, /) -> _FloatInfo:  # noqa: A002
    """Return the limits of a floating-point type."""
    known = np.finfo(_dtype_of(type))
    return _FloatInfo(
        known.bits,
        float(known.eps),
        float(known.max),
        float(known.min),
        float(known.tiny),
        float(known.tiny),
        known.dtype,
    )


def iinfo(type: Array | DTypeLike, /) -> "np.iinfo[Any]":  # noqa: A002
    """Return the limits of an integer type."""
    return np.iinfo(_dtype_of(type))


def can_cast(from_: Array | DTypeLike, to: DTypeLike, /) -> bool:
    """Return whether every value of one type can be held by the other."""
    return np.can_cast(_dtype_of(from_), to)


def isdtype(dtype: DTypeLike, kind: Any) -> bool:  # noqa: ANN401
    """Return whether `dtype` is of a kind, such as "integral"."""
    return np.isdtype(np.dtype(dtype), kind)


def result_type(*arrays_and_dtypes: Like | DTypeLike) -> np.dtype[Any]:
    """Return the type that these are promoted to."""
    return np.result_type(*map(_dtype_of, arrays_and_dtypes))


class Info:
    """What `__array_namespace_info__` returns."""

    def capabilities(self) -> dict[str, bool | int]:
        """Return which optional parts of the standard there are."""
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": 64}

    def default_device(self) -> Device:
        """Return the current device."""
        return Device()

    def devices(self) -> tuple[Device, ...]:
        """Return every usable device."""
        return tuple(_core.devices())

    def default_dtypes(self, *, device: Device | None = None) -> dict[str, np.dtype[Any]]:
        """Return the types that Python's numbers become, which are the same on each device."""
        Device(device)
        kinds = {"real floating": "float64", "complex floating": "complex128", "integral": "int64", "indexing": "int64"}
        return {kind: np.dtype(name) for kind, name in kinds.items()}

    def dtypes(
        self, *, device: Device | None = None, kind: str | tuple[str, ...] | None = None
    ) -> dict[str, np.dtype[Any]]:
        """Return the standard's types of a kind."""
        Device(device)
        return {name: np.dtype(name) for name in NAMES if name != "float16" and (kind is None or isdtype(name, kind))}
