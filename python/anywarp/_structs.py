"""Reads the values that a kernel takes as a struct."""

import ctypes
from typing import Any

import numpy as np


def _alignment(dtype: np.dtype[Any], offset: int = 0) -> int | None:
    """Return the widest alignment of a field, or None if one is not where a C compiler would put it."""
    dtype = dtype.base
    if dtype.fields is None:
        return dtype.alignment if offset % dtype.alignment == 0 and dtype.isnative and not dtype.hasobject else None
    found = [_alignment(field[0], offset + field[1]) for field in dtype.fields.values()]
    return None if None in found else max(filter(None, found), default=1)


def as_struct(value: object) -> tuple[bytes, int] | str | None:
    """Return the bytes and their alignment, or what is wrong with them, or None if `value` is no struct."""
    if isinstance(value, bytes | bytearray):
        return bytes(value), 1
    if isinstance(value, ctypes.Structure | ctypes.Union):
        return bytes(value), ctypes.alignment(value)
    if not isinstance(value, np.void | np.ndarray) or value.dtype.names is None:
        return None
    alignment = _alignment(value.dtype)
    if alignment is None:
        return "a record whose fields are not as C lays them out; make its dtype native, with align=True"
    return value.tobytes(), alignment
