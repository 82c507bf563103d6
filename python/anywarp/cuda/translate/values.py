"""What an expression is known to be: its type, its bounds, and the C++ that gives each of its numbers.

Tuples and arrays exist only here. In C++ they are their *leaves*: the numbers and pointers that they are made of.
"""

import math
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Any, TypeAlias

import numpy as np

DType: TypeAlias = np.dtype[Any]
Bounds: TypeAlias = tuple[int, int]
Facts: TypeAlias = Mapping[str, Bounds]

BOOL, INT32, INT64, UINT32, UINT64, FLOAT16, FLOAT32, FLOAT64 = map(
    np.dtype, ("bool", "int32", "int64", "uint32", "uint64", "float16", "float32", "float64")
)
EXTENTS: Bounds = (0, 1 << 48)
SMALL: Bounds = (0, (1 << 30) - 1)
"""A kernel has a version for integer arguments and extents within these, as the dispatcher's `kSmall` says too."""
_C_NAMES = {
    "bool": "bool", "int32": "int", "uint32": "unsigned", "float16": "__half", "float32": "float", "float64": "double",
    "complex64": "anywarp::complex<float>", "complex128": "anywarp::complex<double>",
}  # fmt: skip


class Refusal(Exception):  # noqa: N818
    """Why something cannot be translated. Whoever knows the place turns it into an error."""


class Level(IntEnum):
    """How tightly a C++ expression binds."""

    CHOICE, OR, AND, BIT_OR, BIT_XOR, BIT_AND, EQUALITY, ORDER, SHIFT, SUM, PRODUCT, UNARY, ATOM = range(13)


def c_name(dtype: DType) -> str:
    """Return the type's name in C++."""
    return _C_NAMES.get(dtype.name, f"{dtype.name}_t")


def limits(dtype: DType) -> Bounds:
    """Return the bounds that say nothing."""
    return (int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)) if dtype.kind in "iu" else (0, 1)


def fits(known: Bounds | None, room: Bounds = (-(1 << 31), (1 << 31) - 1)) -> bool:
    """Return whether bounds are known to lie within `room`, which is an int's unless it is given."""
    return known is not None and room[0] <= known[0] and known[1] <= room[1]


@dataclass(frozen=True)
class Scalar:
    """A number or, as a leaf of an array, a pointer to numbers."""

    code: str
    dtype: DType
    level: Level = Level.ATOM
    known: Bounds | None = None
    """For an integer, what it is sure to lie within."""
    literal: Any = field(default=None, compare=False)
    """The value, if it is known."""
    fixed: bool = False
    """Its code means the same throughout the function, so it needs no variable."""
    pointer: bool = False
    narrow: bool = False
    """An int64 whose code is an int, which is quicker wherever its bounds allow."""
    facts: tuple[Facts, Facts] = field(default=({}, {}), compare=False)
    """The bounds of Python's variables if this is false, and if it is true."""

    @property
    def bounds(self) -> Bounds:
        """The least and the greatest that an integer can be."""
        return self.known or limits(self.dtype)

    @property
    def c_type(self) -> str:
        """The type of a variable for it."""
        return "int" if self.narrow else c_name(self.dtype) + "*" * self.pointer

    @property
    def exact(self) -> str:
        """The code, for a place where C++ does not convert: a whole literal is otherwise an int."""
        if not self.narrow and (self.literal is None or self.dtype.kind not in "iu" or self.dtype == INT32):
            return self.code
        bare = re.sub(r"^int\((\w+\.[xyz])\)$", r"\1", self.code)
        return f"{c_name(self.dtype)}({bare})"

    def at(self, level: int) -> str:
        """Return the code as an operand of an operator of that level."""
        return self.code if self.level >= level else f"({self.code})"


@dataclass(frozen=True)
class Group:
    """A tuple, whose parts may have names."""

    parts: tuple["Value", ...]
    names: tuple[str, ...] = ()


@dataclass(frozen=True)
class View:
    """An array, with strides in elements."""

    data: Scalar
    shape: tuple[Scalar, ...]
    strides: tuple[Scalar, ...]
    origins: frozenset[str]
    """The parameters, by their pointers' names, that it may be a view of; or `LOCAL`, `SHARED` or `CONSTANT`."""
    dense: bool = False
    """It is known to be contiguous, in C's order."""
    declared: str = ""
    """The C++ array of as many dimensions that it is all of, if any."""


LOCAL, SHARED, CONSTANT = "<local>", "<shared>", "<constant>"


@dataclass(frozen=True, eq=False)
class Static:
    """What is known while translating and has no place on the device: a module, a type, a function, text, None."""

    thing: Any

    def __eq__(self, other: object) -> bool:
        """Compare by identity, but for text and types."""
        return isinstance(other, Static) and self._key() == other._key()

    def __hash__(self) -> int:
        """Agree with that."""
        return hash(self._key())

    def _key(self) -> object:
        return repr(self.thing) if isinstance(self.thing, str | np.dtype) else id(self.thing)


@dataclass(frozen=True)
class Conflict:
    """A variable that has different kinds of value on the paths that lead here. Only using it is an error."""

    kinds: str


Value: TypeAlias = Scalar | Group | View | Static | Conflict
NONE = Static(None)


def _real_code(value: float, suffix: str) -> str:
    if math.isfinite(value):
        return (str(np.float32(value)) if suffix else repr(value)) + suffix
    word = "NAN" if math.isnan(value) else "INFINITY" if value > 0 else "-INFINITY"
    return word if suffix else f"double({word})"


def constant(value: Any, dtype: DType | None = None) -> Scalar:
    """Return a number as a literal: of `dtype`, or of the type that Numba gives it."""
    if dtype is None and isinstance(value, int) and not limits(INT64)[0] <= value <= limits(UINT64)[1]:
        raise Refusal(f"{value} does not fit 64 bits")
    dtype = np.asarray(value).dtype if dtype is None else dtype
    with np.errstate(all="ignore"):
        value = np.asarray(value).astype(dtype).item()
    suffix = "F" if dtype.char in "efF" else ""
    if dtype.kind == "c":
        code = f"{c_name(dtype)}({_real_code(value.real, suffix)}, {_real_code(value.imag, suffix)})"
    elif dtype.kind == "f":
        code = f"__half({_real_code(value, suffix)})" if dtype == FLOAT16 else _real_code(value, suffix)
    elif value == limits(INT64)[0]:
        code = "INT64_MIN"
    else:
        code = str(value).lower() + ("ULL" if value > limits(INT64)[1] else "")
    known = (int(value), int(value)) if dtype.kind in "biu" else None
    level = Level.UNARY if code[0] == "-" else Level.ATOM
    return Scalar(code, dtype, level, known, value, fixed=True, narrow=dtype == INT64 and abs(value) < 1 << 31)


def describe(value: Value) -> str:
    """Name a value's kind, for a message."""
    match value:
        case Scalar():
            return f"{'an' if value.dtype.kind == 'i' else 'a'} {value.dtype}"
        case Group(parts):
            return f"a tuple of {len(parts)}"
        case View():
            return f"a {len(value.shape)}-D {value.data.dtype} array"
        case Static(thing):
            return "text" if isinstance(thing, str) else f"`{getattr(thing, '__name__', thing)}`"
    return value.kinds


def map_leaves(value: Value, change: Callable[[str, Scalar], Scalar], path: str = "") -> Value:
    """Return `value` with each leaf changed. `change` is also given an ending that tells their names apart."""
    match value:
        case Scalar():
            return change(path, value)
        case Group(parts, names):
            ends = names or range(len(parts))
            return Group(tuple(map_leaves(p, change, f"{path}_{e}") for p, e in zip(parts, ends, strict=True)), names)
        case View():
            data = change(path, value.data)
            shape = tuple(change(f"{path}_shape{i}", extent) for i, extent in enumerate(value.shape))
            strides = tuple(change(f"{path}_stride{i}", stride) for i, stride in enumerate(value.strides))
            return replace(value, data=data, shape=shape, strides=strides)
    return value


def leaves(value: Value) -> list[tuple[str, Scalar]]:
    """Return the leaves in order, each with its ending."""
    found: list[tuple[str, Scalar]] = []

    def note(path: str, leaf: Scalar) -> Scalar:
        found.append((path, leaf))
        return leaf

    map_leaves(value, note)
    return found


def views_in(value: Value) -> Iterator[View]:
    """Give the arrays that `value` is or holds."""
    if isinstance(value, View):
        yield value
    for part in value.parts if isinstance(value, Group) else ():
        yield from views_in(part)


def _unify_leaves(a: Scalar, b: Scalar) -> Scalar:
    if a.fixed and a == b:
        return a
    dtype = np.promote_types(a.dtype, b.dtype)
    known = (min(a.bounds[0], b.bounds[0]), max(a.bounds[1], b.bounds[1])) if dtype.kind in "iu" else None
    return Scalar("", dtype, known=None if a.pointer else known, pointer=a.pointer)


def unify(a: Value, b: Value) -> Value:
    """Return the kind of value that can hold either. Leaves that need a variable have no code yet."""
    if isinstance(a, Scalar) and isinstance(b, Scalar):
        return _unify_leaves(a, b)
    if isinstance(a, Group) and isinstance(b, Group) and len(a.parts) == len(b.parts):
        parts = tuple(map(unify, a.parts, b.parts))
        if not any(isinstance(part, Conflict) for part in parts):
            return Group(parts, a.names if a.names == b.names else ())
    if isinstance(a, View) and isinstance(b, View) and (a.data.dtype, len(a.shape)) == (b.data.dtype, len(b.shape)):
        return View(
            _unify_leaves(a.data, b.data),
            tuple(map(_unify_leaves, a.shape, b.shape)),
            tuple(map(_unify_leaves, a.strides, b.strides)),
            a.origins | b.origins,
            a.dense and b.dense,
            a.declared if a.declared == b.declared else "",
        )
    if isinstance(a, Conflict) or a == b:
        return a
    return b if isinstance(b, Conflict) else Conflict(f"{describe(a)} on one path and {describe(b)} on another")
