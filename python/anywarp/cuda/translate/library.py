"""The functions of Python, `math`, `cmath` and NumPy that a kernel can call."""

import cmath
import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, TypeAlias

import numpy as np

from anywarp.cuda.translate.arithmetic import binary, call, choose, common_type, compare, infix, unary
from anywarp.cuda.translate.arrays import ONE, ZERO
from anywarp.cuda.translate.conversion import convert, number, whole
from anywarp.cuda.translate.printing import quote
from anywarp.cuda.translate.values import (
    BOOL,
    FLOAT16,
    FLOAT32,
    FLOAT64,
    INT32,
    INT64,
    NONE,
    UINT64,
    DType,
    Group,
    Refusal,
    Scalar,
    Static,
    Value,
    View,
    c_name,
    constant,
    describe,
    limits,
    unify,
)
from anywarp.cuda.translate.writer import Writer

Handler: TypeAlias = Callable[..., Value]
"""Takes the `Writer`, and then the call's arguments."""
HANDLERS: dict[Any, Handler] = {}
_MOST_PRINTED = 32


def handles(*functions: object) -> Callable[[Handler], Handler]:
    """Register how calls of `functions` are translated."""

    def register(handler: Handler) -> Handler:
        HANDLERS.update(dict.fromkeys(functions, handler))
        return handler

    return register


@dataclass(frozen=True)
class Sequence:
    """What `range`, `enumerate`, `zip` and `reversed` give, for a loop to go through. It travels as a `Static`."""

    maker: object
    arguments: tuple[Value, ...]


@dataclass(frozen=True)
class Formatted:
    """An f-string, as text and as values with their format. It travels as a `Static`."""

    parts: tuple[tuple[Value, str], ...]


@handles(range)
def _range(_: Writer, first: Value, second: Value | None = None, step: Value = ONE, /) -> Value:
    parts = (ZERO, first, step) if second is None else (first, second, step)
    return Static(Sequence(range, tuple(whole(part, "an argument of range") for part in parts)))


HANDLERS[enumerate] = lambda _, iterable, start=ZERO: Static(Sequence(enumerate, (iterable, whole(start, "start"))))
HANDLERS[zip] = lambda _, first, /, *others: Static(Sequence(zip, (first, *others)))
HANDLERS[reversed] = lambda _, iterable, /: Static(Sequence(reversed, (iterable,)))
HANDLERS[pow] = lambda out, a, b, /: binary("**", number(a), number(b), out.here)


@handles(len)
def _len(_: Writer, x: Value, /) -> Value:
    if isinstance(x, Group):
        return constant(len(x.parts))
    if not isinstance(x, View) or not x.shape:
        raise Refusal(f"{describe(x)} has no length")
    return x.shape[0]


def real_type(dtype: DType) -> DType:
    """Return the type of a complex number's parts."""
    return np.zeros((), dtype).real.dtype


@handles(abs, np.abs)
def _abs(out: Writer, value: Value, /) -> Value:
    x = number(value)
    if x.dtype.kind in "fc":
        return call(out.here + "abs", real_type(x.dtype), x) if x.dtype.kind == "c" else _real("fabs")(out, x)
    if x.literal is not None:
        return constant(abs(x.literal), x.dtype)
    known = (0, max(-x.bounds[0], x.bounds[1])) if x.bounds[0] > limits(x.dtype)[0] else None
    return x if x.bounds[0] >= 0 else call("aw::op_abs", x.dtype, x, known=known)


def _extreme(symbol: str, pick: Callable[..., int]) -> Handler:
    def of_two(out: Writer, a: Scalar, b: Scalar) -> Scalar:
        like = unify(a, b)
        assert isinstance(like, Scalar)
        if a.literal is not None and b.literal is not None:
            return constant(pick(a.literal, b.literal), like.dtype)
        if like.dtype.kind in "iu":
            like = replace(like, known=(pick(a.bounds[0], b.bounds[0]), pick(a.bounds[1], b.bounds[1])))
        a, b = (out.reusable(convert(x, like.dtype)) for x in (a, b))
        return choose(compare(symbol, b, a), b, a, like)

    def handler(out: Writer, first: Value, /, *others: Value) -> Value:
        if not others and not (isinstance(first, Group) and first.parts):
            raise Refusal(f"{pick.__name__} takes several numbers or a tuple, and got {describe(first)}")
        parts = first.parts if isinstance(first, Group) and not others else (first, *others)
        return reduce(lambda a, b: of_two(out, a, b), map(number, parts))

    return handler


HANDLERS.update({min: _extreme("<", min), max: _extreme(">", max)})


@handles(sum)
def _sum(out: Writer, values: Value, /, start: Value = ZERO) -> Value:
    if not isinstance(values, Group):
        raise Refusal(f"sum takes a tuple, and got {describe(values)}; add its elements in a loop")
    return reduce(lambda a, b: binary("+", a, number(b), out.here), values.parts, number(start))


@handles(divmod)
def _divmod(out: Writer, a: Value, b: Value, /) -> Value:
    x, y = out.reusable(number(a)), out.reusable(number(b))
    return Group((binary("//", x, y, out.here), binary("%", x, y, out.here)))


@handles(round)
def _round(out: Writer, value: Value, ndigits: Value = NONE) -> Value:
    x = number(value)
    if ndigits == NONE:
        return convert(x if x.dtype.kind in "biu" else number(_real("rint")(out, x)), INT64)
    scale = out.reusable(binary("**", constant(10.0), whole(ndigits, "the number of digits")))
    return convert(binary("/", call("rint", FLOAT64, binary("*", convert(x, FLOAT64), scale)), scale), x.dtype)


@handles(complex)
def _complex(_: Writer, real: Value = ZERO, imag: Value | None = None) -> Value:
    parts = [number(part) for part in (real, imag) if part is not None]
    if imag is None and parts[0].dtype.kind == "c":
        return parts[0]
    part_type = FLOAT32 if all(part.dtype == FLOAT32 for part in parts) else FLOAT64
    dtype = np.promote_types(part_type, np.complex64)
    return call(c_name(dtype), dtype, *(convert(part, part_type) for part in parts))


def _inexact(*arguments: Value) -> list[Scalar]:
    operands = [number(x) for x in arguments]
    dtype = common_type(*operands)
    return [convert(x, FLOAT32 if dtype == FLOAT16 else FLOAT64 if dtype.kind in "iu" else dtype) for x in operands]


def _real(name: str, count: int = 1, result: DType | None = None) -> Handler:
    def handler(out: Writer, *arguments: Value) -> Value:
        if len(arguments) != count:
            raise Refusal(f"this takes {count} argument{'s' * (count > 1)}, and got {len(arguments)}")
        operands = _inexact(*arguments)
        if operands[0].dtype.kind == "c":
            raise Refusal("this takes no complex number; cmath has functions that do")
        return call(out.here + name, operands[0].dtype if result is None else result, *operands)

    return handler


def _of_complex(value: Value) -> Scalar:
    (x,) = _inexact(value)
    return convert(x, np.promote_types(x.dtype, np.complex64))


def _complex_function(name: str) -> Handler:
    return lambda out, z, /: call(out.here + name, _of_complex(z).dtype, _of_complex(z))


def _either(name: str) -> Handler:
    return lambda out, x, /: (_complex_function if number(x).dtype.kind == "c" else _real)(name)(out, x)


def _complex_test(name: str) -> Handler:
    return lambda _, z, /: Scalar(f"aw::op_{name}({_of_complex(z).at(99)}.plain())", BOOL)


for _name in "sqrt exp log log10 sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh".split():  # noqa: SIM905
    HANDLERS[getattr(math, _name)] = _real(_name)
    HANDLERS[getattr(cmath, _name)] = _complex_function(_name)
    HANDLERS[getattr(np, _name)] = _either(_name)
for _name in "cbrt exp2 expm1 log2 log1p fabs floor ceil trunc erf erfc lgamma rint".split():  # noqa: SIM905
    handles(*(getattr(module, _name) for module in (math, np) if hasattr(module, _name)))(_real(_name))
for _name in ("atan2", "hypot", "copysign", "fmod", "nextafter"):
    handles(getattr(math, _name), getattr(np, _name))(_real(_name, 2))
for _name in ("isnan", "isinf", "isfinite"):
    handles(getattr(math, _name), getattr(np, _name))(_real(f"aw::op_{_name}", result=BOOL))
    HANDLERS[getattr(cmath, _name)] = _complex_test(_name)
HANDLERS.update({math.gamma: _real("tgamma"), math.remainder: _real("remainder", 2)})
fused_multiply_add = _real("fma", 3)


@handles(math.log)
def _log(out: Writer, x: Value, base: Value | None = None, /) -> Value:
    result = number(_real("log")(out, x))
    return result if base is None else binary("/", result, number(_real("log")(out, base)))


@handles(math.pow)
def _pow(out: Writer, x: Value, y: Value, /) -> Value:
    (base,) = _inexact(x)
    return binary("**", base, number(y), out.here) if number(y).dtype == INT32 else _real("pow", 2)(out, base, y)


def _scaled(factor: float) -> Handler:
    return lambda _, x, /: binary("*", _inexact(x)[0], constant(factor, _inexact(x)[0].dtype))


handles(math.degrees, np.degrees, np.rad2deg)(_scaled(180 / math.pi))
handles(math.radians, np.radians, np.deg2rad)(_scaled(math.pi / 180))


@handles(math.ldexp)
def _ldexp(out: Writer, x: Value, exponent: Value, /) -> Value:
    (real,) = _inexact(x)
    return call(out.here + "ldexp", real.dtype, real, convert(whole(exponent, "the exponent"), INT32))


@handles(math.frexp)
def _frexp(out: Writer, x: Value, /) -> Value:
    (real,), exponent = _inexact(x), out.snapshot(Scalar("0", INT32))
    return Group((out.snapshot(Scalar(f"frexp({real.code}, &{exponent.code})", real.dtype)), exponent))


@handles(math.modf)
def _modf(out: Writer, x: Value, /) -> Value:
    (real,) = _inexact(x)
    integral = out.snapshot(Scalar("0", real.dtype))
    return Group((out.snapshot(Scalar(f"::modf({real.code}, &{integral.code})", real.dtype)), integral))


@handles(cmath.phase, np.angle)
def _phase(out: Writer, z: Value, /) -> Value:
    return call(out.here + "arg", real_type(_of_complex(z).dtype), _of_complex(z))


@handles(cmath.polar)
def _polar(out: Writer, z: Value, /) -> Value:
    kept = out.reusable(_of_complex(z))
    return Group((_abs(out, kept), _phase(out, kept)))


@handles(cmath.rect)
def _rect(out: Writer, length: Value, angle: Value, /) -> Value:
    parts = _inexact(length, angle)
    return call(out.here + "anywarp::polar", np.promote_types(parts[0].dtype, np.complex64), *parts)


@handles(np.conj)
def conjugate(_: Writer, value: Value, /) -> Value:
    """Return the complex conjugate."""
    x = number(value)
    return call("conj", x.dtype, x) if x.dtype.kind == "c" else unary("+", x)


def _format_number(out: Writer, x: Scalar, spec: str) -> tuple[str, list[str]]:
    found = re.fullmatch(r"([-+ ]?0?\d{0,3}(?:\.\d{1,3})?)([deEfFgGxX]?)", spec)
    if not found or (found[2] in {"d", "x", "X"} and x.dtype.kind in "fc"):
        raise Refusal(f"{describe(x)} cannot be printed with the format {spec!r}")
    flags, letter = found.groups()
    if x.dtype == BOOL and not spec:
        return "%s", [f'{x.at(99)} ? "True" : "False"']
    if x.dtype.kind == "c":
        z = out.reusable(x).at(99)
        return f"(%{flags}{letter or 'f'}%+{flags.lstrip('-+ ')}{letter or 'f'}j)", [f"{z}.re", f"{z}.im"]
    if x.dtype.kind == "f" or letter in set("eEfFgG"):
        return f"%{flags}{letter or 'f'}", [convert(x, FLOAT64).code]
    unsigned = x.dtype == UINT64
    return f"%{flags}ll{letter.strip('d') or 'du'[unsigned]}", [convert(x, UINT64 if unsigned else INT64).exact]


def _format(out: Writer, value: Value, spec: str = "") -> tuple[str, list[str]]:
    if isinstance(value, Static) and isinstance(value.thing, Formatted):
        pieces = [_format(out, *part) for part in value.thing.parts]
        return "".join(text for text, _ in pieces), [code for _, codes in pieces for code in codes]
    if isinstance(value, Static) and isinstance(value.thing, str | None):
        return str(value.thing).replace("%", "%%").replace("\0", ""), []
    if isinstance(value, Group):
        pieces = [_format(out, part) for part in value.parts]
        inside = ", ".join(text for text, _ in pieces) + "," * (len(pieces) == 1)
        return f"({inside})", [code for _, codes in pieces for code in codes]
    return _format_number(out, number(value, "what is printed, but for text and tuples,"), spec)


@handles(print)
def _print(out: Writer, *values: Value, sep: Value = Static(" "), end: Value = Static("\n")) -> Value:  # noqa: B008
    parts = [(part, "") for value in values for part in (sep, value)][1:]
    text, codes = _format(out, Static(Formatted((*parts, (end, "")))))
    if len(codes) > _MOST_PRINTED:
        raise Refusal(f"one print takes {_MOST_PRINTED} numbers, and this has {len(codes)}")
    out.has_effects = True
    out.emit(f"printf({', '.join([quote(text), *codes])});")
    return NONE


def logical(symbol: str, a: Scalar, b: Scalar) -> Scalar:
    """Return ``a && b`` or ``a || b`` of two bools."""
    if a.literal is not None:
        return b if a.literal == (symbol == "&&") else a
    return infix(a, symbol, b, BOOL)
