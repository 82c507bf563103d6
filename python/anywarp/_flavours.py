"""Subclasses of `Array` that behave as another library's arrays do. All that takes an `Array` takes them."""

from collections.abc import Callable, Iterable
from typing import Any

from anywarp import _types  # noqa: F401 - it completes Array
from anywarp._core import Array, _layout

ARITHMETIC = (
    "add",
    "sub",
    "mul",
    "truediv",
    "floordiv",
    "mod",
    "pow",
    "and",
    "or",
    "xor",
    "lshift",
    "rshift",
    "matmul",
)
OPERATORS = (
    *(f"__{side}{name}__" for name in ARITHMETIC for side in ("", "r", "i")),
    *(f"__{name}__" for name in ("eq", "ne", "lt", "le", "gt", "ge", "neg", "pos", "abs", "invert", "divmod")),
)
VIEWS = ("reshape", "ravel", "transpose", "squeeze", "view", "T", "__getitem__", "__copy__", "__deepcopy__")


def plain(value: Any) -> Any:
    """Return `value` with each array in it as a plain `Array`."""
    if isinstance(value, Flavour):
        return Array(value)
    return type(value)(map(plain, value)) if type(value) in {tuple, list} else value


class Flavour(Array):  # type: ignore[misc]
    """The base of such a class."""

    @classmethod
    def of(cls, value: Any) -> Any:
        """Return `value` with each plain array in it as a view of this class."""
        if type(value) is Array:
            made = cls.__new__(cls)
            Array.__init__(made, value)
            return made
        if isinstance(value, tuple) and hasattr(value, "_make"):
            return value._make(map(cls.of, value))
        return type(value)(map(cls.of, value)) if type(value) in {tuple, list} else value

    @classmethod
    def returned_by(cls, function: Callable[..., Any]) -> Callable[..., Any]:
        """Return `function`, made to see plain arrays and to return ours."""

        def call(*arguments: Any, **options: Any) -> Any:
            result = function(*map(plain, arguments), **{name: plain(value) for name, value in options.items()})
            return cls.of(result) if options.get("out") is None else options["out"]

        call.__name__, call.__doc__ = getattr(function, "__name__", ""), function.__doc__
        return call

    @classmethod
    def inherit(cls, names: Iterable[str], check: Callable[..., None] | None = None) -> None:
        """Make these methods and properties of `Array` return this class, unless it has its own.

        `check` sees the arguments first.
        """

        def adapt(name: str, method: Callable[..., Any]) -> Callable[..., Any]:
            in_place, adapted = (
                name.strip("_").removeprefix("i") in ARITHMETIC and name[2] == "i",
                cls.returned_by(method),
            )

            def call(self: Flavour, *arguments: Any, **options: Any) -> Any:
                if check:
                    check(self, *arguments)
                result = adapted(self, *arguments, **options)
                return self if in_place and result is not NotImplemented else result

            return call

        for name in set(names) - set(vars(cls)):
            found = getattr(Array, name)
            is_property = isinstance(found, property)
            setattr(cls, name, property(adapt(name, found.fget), found.fset) if is_property else adapt(name, found))


class Flags:
    """How an array lies in memory, as attributes or by NumPy's keys."""

    def __init__(self, x: Array) -> None:
        """Look at `x`."""
        self.c_contiguous: bool = _layout(x) == "C"
        self.f_contiguous: bool = _layout(Array(x).T) == "C"
        self.forc = self.c_contiguous or self.f_contiguous

    def __getitem__(self, key: str) -> bool:
        """Return "C_CONTIGUOUS" or "F_CONTIGUOUS"."""
        return bool(vars(self)[key.lower()])


def in_order(make: Callable[..., Array], shape: Any, order: str | None, *arguments: Any) -> Array:
    """Return ``make(shape, *arguments)``, laid out in Fortran's order if `order` is "F"."""
    if (order or "C").upper() not in {"C", "F", "A", "K"}:
        raise ValueError(f"the order is 'C' or 'F', not {order!r}")
    if (order or "C").upper() != "F" or not isinstance(shape, Iterable):
        return make(shape, *arguments)
    return make(tuple(shape)[::-1], *arguments).T
