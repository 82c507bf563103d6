"""Operators, with Numba's types and Python's meanings. Integers keep their bounds, which spare them corrections."""

import operator
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from anywarp.cuda.translate.conversion import convert, whole
from anywarp.cuda.translate.values import (
    BOOL,
    FLOAT16,
    FLOAT32,
    FLOAT64,
    INT64,
    UINT64,
    Bounds,
    DType,
    Level,
    Refusal,
    Scalar,
    constant,
    describe,
    fits,
    limits,
)

_LEVELS = {
    "+": Level.SUM, "-": Level.SUM, "*": Level.PRODUCT, "/": Level.PRODUCT, "%": Level.PRODUCT, "<<": Level.SHIFT,
    ">>": Level.SHIFT, "&": Level.BIT_AND, "|": Level.BIT_OR, "^": Level.BIT_XOR, "<": Level.ORDER, "<=": Level.ORDER,
    ">": Level.ORDER, ">=": Level.ORDER, "==": Level.EQUALITY, "!=": Level.EQUALITY, "&&": Level.AND, "||": Level.OR,
}  # fmt: skip
_ON_HOST: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "//": operator.floordiv,
    "%": operator.mod, "**": operator.pow, "<<": operator.lshift, ">>": operator.rshift, "&": operator.and_,
    "|": operator.or_, "^": operator.xor, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
    "==": operator.eq, "!=": operator.ne,
}  # fmt: skip
_LARGEST_UNROLLED_POWER = 64


def infix(a: Scalar, symbol: str, b: Scalar, dtype: DType, known: Bounds | None = None, here: str = "") -> Scalar:  # noqa: PLR0913, PLR0917
    """Return C++'s own operator."""
    level = _LEVELS[symbol]
    narrow = dtype == INT64 and a.narrow and (b.narrow or level == Level.SHIFT)
    if narrow and not (fits(known) and (level != Level.SHIFT or b.bounds[1] < 31)):
        a, narrow = Scalar(a.exact, dtype), False
    # Some parentheses are for the reader alone.
    tight = Level.PRODUCT if level == Level.SHIFT or Level.BIT_OR <= level <= Level.BIT_AND else level
    return Scalar(f"{a.at(tight)} {here}{symbol} {b.at(tight + 1)}", dtype, level, known, narrow=narrow)


def call(name: str, dtype: DType, *arguments: Scalar, known: Bounds | None = None) -> Scalar:
    """Return a call of a C++ function."""
    return Scalar(f"{name}({', '.join(x.exact for x in arguments)})", dtype, known=known)


def common_type(*operands: Scalar) -> DType:
    """Return the type of arithmetic on these: integers widen to 64 bits, and have a sign if any has."""
    kinds = {x.dtype.kind for x in operands}
    if kinds <= set("biu"):
        return UINT64 if "u" in kinds and "i" not in kinds else INT64
    return np.result_type(*(x.dtype for x in operands))


def _corners(symbol: str, a: Scalar, b: Scalar) -> Bounds:
    values = [_ON_HOST[symbol](x, y) for x in a.bounds for y in b.bounds]
    return min(values), max(values)


def _within(bounds: Bounds, dtype: DType) -> Bounds | None:
    return bounds if fits(bounds, limits(dtype)) else None


def _fold(symbol: str, a: Scalar, b: Scalar) -> Scalar | None:
    if a.literal is None or b.literal is None or a.dtype == FLOAT16:
        return None
    if symbol in {"**", "<<", ">>"} and not (a.dtype.kind in "iu" and 0 <= b.literal < 64):
        return None
    with suppress(ZeroDivisionError, OverflowError):
        value = _ON_HOST[symbol](a.literal, b.literal)
        return constant(value % (1 << 64) if a.dtype.kind in "iu" else value, a.dtype)
    return None


def _divide_integers(symbol: str, a: Scalar, b: Scalar, here: str) -> Scalar:
    divides, positive = symbol == "//", b.bounds[0] > 0
    known = None if not positive else _corners("//", a, b) if divides else (0, b.bounds[1] - 1)
    if b.literal and b.literal > 0 and b.literal.bit_count() == 1 and a.bounds[0] < 0:
        amount = constant(b.literal.bit_length() - 1 if divides else b.literal - 1)
        return infix(a, ">>" if divides else "&", amount, a.dtype, known)
    if positive and a.bounds[0] >= 0:
        return infix(a, "/" if divides else "%", b, a.dtype, known, here)
    if a.bounds[0] >= 0 and b.bounds[0] >= 0:
        known = (0, a.bounds[1])
    return call(here + ("py::floor_divide" if divides else "py::modulo"), a.dtype, a, b, known=known)


def _integers(symbol: str, a: Scalar, b: Scalar, here: str) -> Scalar:
    dtype = a.dtype
    if symbol in {"//", "%"}:
        return _divide_integers(symbol, a, b, here)
    if symbol in "&|^":
        tops = [x.bounds[1] for x in (a, b) if x.bounds[0] >= 0]
        either = (0, (1 << max(tops).bit_length()) - 1) if len(tops) == 2 else None
        return infix(a, symbol, b, dtype, (0, min(tops)) if symbol == "&" and tops else either)
    if symbol == "*" and 1 in {a.literal, b.literal}:
        return b if a.literal == 1 else a
    if symbol != "*" and (b.literal == 0 or (symbol == "+" and a.literal == 0)):
        return a if b.literal == 0 else b
    low, high = _corners(symbol, a, b)
    known = _within((low, high), dtype)
    if dtype == INT64 and known is None and symbol == "*":
        return call("py::multiply", dtype, a, b)
    if dtype == INT64:  # A signed sum does not overflow, in C++ as in Numba.
        known = max(low, limits(dtype)[0]), min(high, limits(dtype)[1])
    return infix(a, symbol, b, dtype, known, here)


def _shift(symbol: str, a: Scalar, b: Scalar) -> Scalar:
    a, b = convert(whole(a, "what is shifted"), common_type(a)), whole(b, "a shift")
    known = _within(_corners(symbol, a, b), a.dtype) if b.bounds[0] >= 0 and b.bounds[1] < 64 else None
    if known is None and symbol == ">>":
        known = min(a.bounds[0], 0), max(a.bounds[1], 0)
    return _fold(symbol, a, b) or infix(
        a if a.narrow else Scalar(a.exact, a.dtype, Level.ATOM if a.fixed else a.level), symbol, b, a.dtype, known
    )


def _power(a: Scalar, b: Scalar, here: str) -> Scalar:
    by_integer = b.dtype.kind in "biu"
    dtype = a.dtype if by_integer and a.dtype.kind == "f" else common_type(a, b)
    a = convert(a, dtype)
    if by_integer and dtype.kind in "iu" and (folded := _fold("**", a, b)):
        return folded
    if by_integer and b.literal is not None and 0 < b.literal <= _LARGEST_UNROLLED_POWER:
        return call(f"{here}py::power<{b.literal:d}>", dtype, a)
    if by_integer and dtype.kind != "c":
        return call(f"{here}py::power", dtype, a, convert(b, INT64))
    return call(f"{here}pow", dtype, a, convert(b, dtype))


def binary(symbol: str, a: Scalar, b: Scalar, here: str = "") -> Scalar:  # noqa: PLR0911
    """Return `a symbol b` for an arithmetic or bitwise operator. `here` is its mark."""
    dtype = common_type(a, b)
    if dtype == FLOAT16 or (symbol == "**" and a.dtype == FLOAT16):
        return convert(binary(symbol, convert(a, FLOAT32), convert(b, FLOAT32), here), dtype)
    if symbol in {"<<", ">>"}:
        return _shift(symbol, a, b)
    if symbol == "**":
        return _power(a, b, here)
    if symbol in "&|^" and a.dtype == b.dtype == BOOL:
        return Scalar(f"bool({infix(a, symbol, b, BOOL).code})", BOOL)
    if (symbol in "&|^" and dtype.kind not in "iu") or (symbol in {"//", "%"} and dtype.kind == "c"):
        raise Refusal(f"{symbol} does not take {describe(a)} and {describe(b)}")
    dtype = FLOAT64 if symbol == "/" and dtype.kind in "iu" else dtype
    a, b = convert(a, dtype), convert(b, dtype)
    if folded := _fold(symbol, a, b):
        return folded
    if dtype.kind in "iu":
        return _integers(symbol, a, b, here)
    if symbol in {"//", "%"}:
        return call(here + ("py::floor_divide" if symbol == "//" else "py::modulo"), dtype, a, b)
    return infix(a, symbol, b, dtype, None, here)


def unary(symbol: str, x: Scalar) -> Scalar:
    """Return ``-x``, ``+x`` or ``~x``."""
    if symbol == "~" and whole(x, "the operand of ~").dtype == BOOL:
        return negate(x)
    if x.dtype == FLOAT16:
        return convert(unary(symbol, convert(x, FLOAT32)), FLOAT16)
    if symbol == "~" and x.dtype.kind == "u" and x.dtype != UINT64:  # It is inverted before it is widened.
        return binary("^", x, constant(limits(x.dtype)[1], x.dtype))
    x = convert(x, common_type(x))
    if symbol == "+":
        return x
    if x.literal is not None:
        value = -x.literal if symbol == "-" else ~x.literal
        return constant(value % (1 << 64) if x.dtype.kind in "iu" else value, x.dtype)
    known = _within((-x.bounds[1], -x.bounds[0]), INT64) if x.dtype == INT64 and symbol == "-" else None
    narrow = x.narrow and (symbol == "~" or fits(known))
    return Scalar(
        symbol + (x.exact if x.narrow > narrow else x.at(Level.ATOM)), x.dtype, Level.UNARY, known, narrow=narrow
    )


def negate(x: Scalar) -> Scalar:
    """Return ``not x``, for a bool."""
    if x.literal is not None:
        return constant(not x.literal)
    return Scalar(f"!{x.at(Level.ATOM)}", BOOL, Level.UNARY, facts=x.facts[::-1])


def compare(symbol: str, a: Scalar, b: Scalar) -> Scalar:
    """Return a comparison."""
    dtype = np.promote_types(a.dtype, b.dtype)
    if dtype.kind == "c" and symbol not in {"==", "!="}:
        raise Refusal("complex numbers have no order")
    if a.literal is not None and b.literal is not None:
        return constant(_ON_HOST[symbol](a.literal, b.literal))
    if {a.dtype.kind, b.dtype.kind} <= set("iu"):  # The narrowest type that is exact will do.
        dtype = next((x.dtype for x, other in ((a, b), (b, a)) if _within(other.bounds, x.dtype)), dtype)
    dtype = FLOAT32 if dtype == FLOAT16 else dtype
    return infix(convert(a, dtype), symbol, convert(b, dtype), BOOL)


def choose(condition: Scalar, a: Scalar, b: Scalar, like: Scalar) -> Scalar:
    """Return `a` if the condition holds, else `b`, with the type and the bounds of `like`."""
    if like.fixed:
        return like
    a, b = (x if x.pointer else convert(x, like.dtype) for x in (a, b))
    like = replace(like, narrow=a.narrow and b.narrow)
    first, second = (x.code if like.narrow else x.exact for x in (a, b))
    return replace(like, code=f"{condition.at(Level.OR)} ? {first} : {second}", level=Level.CHOICE)
