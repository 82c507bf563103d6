"""Types and signatures, as Numba writes them: ``float32[:, ::1]``, ``void(int32[:], float64)``, or those as text."""

import ast
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from anywarp._types import NAMES


@dataclass(frozen=True)
class ArrayType:
    """An array. Its `layout` is "C", "F", or "A" for any."""

    dtype: "NumberType"
    ndim: int
    layout: str

    def __repr__(self) -> str:
        """Show it as it is written."""
        dense = {"C": self.ndim - 1, "F": 0}.get(self.layout)
        return f"{self.dtype}[{', '.join('::1' if axis == dense else ':' for axis in range(self.ndim))}]"


@dataclass(frozen=True)
class Signature:
    """The types that a function takes, and the one that it returns; None leaves that to be inferred."""

    return_type: "Type | None"
    args: tuple["Type", ...]

    def __repr__(self) -> str:
        """Show it as it is written."""
        return f"{self.return_type or ''}({', '.join(map(repr, self.args))})"


@dataclass(frozen=True)
class NumberType:
    """A number, or `void`. Index it for an array's type, and call it with types for a signature."""

    name: str

    @property
    def dtype(self) -> np.dtype[Any]:
        """NumPy's type, so that this serves wherever one is asked for."""
        return np.dtype(self.name)

    def __repr__(self) -> str:
        """Show the name."""
        return self.name

    def __getitem__(self, key: slice | tuple[slice, ...]) -> ArrayType:
        """Return the type of an array with an axis for each slice."""
        steps = [part.step for part in (key if isinstance(key, tuple) else (key,))]
        return ArrayType(self, len(steps), "C" if steps[-1] == 1 else "F" if steps[0] == 1 else "A")

    def __call__(self, *arguments: Any) -> Any:
        """Return a signature or, given a number, that number as this type."""
        if len(arguments) == 1 and isinstance(arguments[0], int | float | complex | np.generic):
            return self.dtype.type(arguments[0])
        return Signature(self, tuple(map(as_type, arguments)))


Type: TypeAlias = NumberType | ArrayType

_ALIASES = {
    "boolean": "bool", "bool_": "bool", "b1": "bool", "byte": "uint8", "char": "int8", "uchar": "uint8",
    "short": "int16", "ushort": "uint16", "intc": "int32", "uintc": "uint32", "intp": "int64", "uintp": "uint64",
    "int_": "int64", "uint": "uint64", "long_": "int64", "ulong": "uint64", "longlong": "int64", "ulonglong": "uint64",
    "size_t": "uint64", "ssize_t": "int64", "double": "float64", "none": "void",
    **{np.dtype(name).str[1:]: name for name in NAMES[1:]},
}  # fmt: skip
BY_NAME = {name: NumberType(name) for name in (*NAMES, "void")}
BY_NAME.update({alias: BY_NAME[name] for alias, name in _ALIASES.items()})
void = BY_NAME["void"]


def __getattr__(name: str) -> NumberType:
    if name in BY_NAME:
        return BY_NAME[name]
    raise AttributeError(f"anywarp lacks the type {name!r}")


def as_dtype(value: object) -> np.dtype[Any] | None:
    """Return the type of numbers that ours, Numba's, NumPy's or Python's stands for, if `value` is one."""
    if isinstance(value, NumberType) or (type(value).__module__.startswith("numba.") and not hasattr(value, "ndim")):
        name = str(value)
    elif isinstance(value, np.dtype) or (isinstance(value, type) and issubclass(value, np.number | np.bool_)):
        name = np.dtype(value).name
    else:
        name = np.dtype(value).name if any(value is one for one in (bool, int, float, complex)) else ""  # type: ignore[call-overload]
    return np.dtype(name) if name in NAMES else None


def as_type(value: Any) -> Type:
    """Read one of our types, one of Numba's, or a dtype."""
    if isinstance(value, Type):
        return value
    if hasattr(value, "layout"):
        return ArrayType(_as_number(value.dtype), value.ndim, value.layout)
    return void if str(value) == "none" else _as_number(value)


def _as_number(value: object) -> NumberType:
    dtype = as_dtype(value)
    if dtype is None:
        raise TypeError(f"anywarp lacks the type {value!r}; a signature takes numbers and arrays of them")
    return BY_NAME[dtype.name]


def _read(node: ast.expr) -> Any:
    match node:
        case ast.Name(name) | ast.Attribute(_, name) if name in BY_NAME:
            return BY_NAME[name]
        case ast.Tuple(parts):
            return tuple(map(_read, parts))
        case ast.Slice(None, None, step):
            return slice(None, None, step and ast.literal_eval(step))
        case ast.Subscript(element, key):
            return _read(element)[_read(key)]
        case ast.Call(result, arguments, []):
            return _read(result)(*map(_read, arguments))
    raise TypeError(f"anywarp lacks the type `{ast.unparse(node)}`; a signature takes numbers and arrays of them")


def as_signature(value: Any) -> Signature:
    """Read a signature of ours or Numba's, a tuple of the arguments' types, or the text of either."""
    if isinstance(value, str):
        try:
            value = _read(ast.parse(value.strip(), mode="eval").body)
        except SyntaxError:
            raise TypeError(f"{value!r} is no signature; write one like 'void(float32[:], int32)'") from None
    if hasattr(value, "return_type"):
        result = None if value.return_type is None else as_type(value.return_type)
        return Signature(result, tuple(map(as_type, value.args)))
    return Signature(None, tuple(map(as_type, value if isinstance(value, tuple) else (value,))))
