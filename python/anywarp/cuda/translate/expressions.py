"""Python's expressions, evaluated in Python's order."""

import ast
import enum
import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from anywarp._core import Array
from anywarp.cuda._source import Source
from anywarp.cuda.translate import arithmetic, arrays, library
from anywarp.cuda.translate.conversion import convert, number, truth, whole
from anywarp.cuda.translate.intrinsics import REGISTERS, dtype_named
from anywarp.cuda.translate.printing import Lines
from anywarp.cuda.translate.values import (
    BOOL,
    NONE,
    Bounds,
    Conflict,
    Facts,
    Group,
    Level,
    Refusal,
    Scalar,
    Static,
    Value,
    View,
    constant,
    describe,
    leaves,
    map_leaves,
    unify,
)
from anywarp.cuda.translate.writer import Unit, Writer
from anywarp.cuda.types import as_dtype

SYMBOLS: dict[type, str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%", ast.Pow: "**",
    ast.LShift: "<<", ast.RShift: ">>", ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^", ast.Lt: "<", ast.LtE: "<=",
    ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!=", ast.USub: "-", ast.UAdd: "+", ast.Invert: "~",
}  # fmt: skip
_OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}
_NO_HEAP = "needs memory that a kernel cannot allocate; use a tuple, or cuda.local.array"
_REASONS: dict[type, str] = {
    **dict.fromkeys((ast.List, ast.ListComp), f"a list {_NO_HEAP}"),
    **dict.fromkeys((ast.Dict, ast.DictComp, ast.Set, ast.SetComp), f"a dict or a set {_NO_HEAP}"),
    **dict.fromkeys((ast.GeneratorExp, ast.Yield, ast.YieldFrom), "a kernel cannot have generators; write a loop"),
    ast.Lambda: "a kernel cannot define functions; define this one outside, with @cuda.jit(device=True)",
}
Variables = dict[str, Value]


class UnboundError(Refusal):
    """A value is not known yet, but may be when a loop or a recursion has been gone through once."""


def _bounds_where(symbol: str, x: Bounds, other: Bounds) -> Bounds:
    """Return what is left of the bounds of `x` where ``x symbol other`` holds."""
    low = (
        other[0] + (symbol == ">") if symbol in {">", ">=", "=="} else x[0] + (symbol == "!=" and other == (x[0], x[0]))
    )
    high = other[1] - (symbol == "<") if symbol in {"<", "<=", "=="} else x[1]
    return max(x[0], low), min(x[1], high)


class Expressions(Writer):
    """Translates expressions. What they must do first, such as an atomic, is written out as lines."""

    def __init__(self, unit: Unit, source: Source, wide: set[str]) -> None:
        """Start with no variable."""
        super().__init__(unit, source, wide)
        self.variables: Variables = {}

    def call_function(self, function: object, arguments: Sequence[Value], keywords: Variables) -> Value:
        """Call one of the user's functions."""
        raise NotImplementedError

    @contextmanager
    def at(self, node: ast.expr | ast.stmt) -> Iterator[None]:
        """Make `node` the place of what is written, and of refusals."""
        before, self.node = self.node, node
        try:
            yield
        except Refusal as refusal:
            raise self.source.error(node, str(refusal)) from (refusal if isinstance(refusal, UnboundError) else None)
        finally:
            self.node = before

    def value(self, node: ast.expr) -> Value:
        """Translate an expression."""
        with self.at(node):
            method: Callable[[ast.expr], Value] | None = getattr(self, f"_{type(node).__name__.lower()}", None)
            if method is None:
                raise Refusal(_REASONS.get(type(node), f"a kernel cannot have a {type(node).__name__} expression"))
            return method(node)

    def values(self, nodes: Sequence[ast.expr]) -> list[Value]:
        """Translate several, so that the effects of one come after those before it have been read."""
        found: list[Value] = []
        for node in nodes:
            with self.into([]) as lines:
                value = self.value(node.value if isinstance(node, ast.Starred) else node)
            if lines:
                found = [self.settled(earlier) for earlier in found]
                self.lines += lines
            if isinstance(node, ast.Starred) and not isinstance(value, Group):
                raise Refusal(f"only a tuple can be spread with *, and this is {describe(value)}")
            found += value.parts if isinstance(node, ast.Starred) and isinstance(value, Group) else [value]
        return found

    def condition(self, node: ast.expr) -> Scalar:
        """Translate an expression of which only the truth matters."""
        with self.at(node):
            if isinstance(node, ast.BoolOp):
                return number(self._short_circuit(node, node.values, self.condition))
            value = self.value(node)
            return constant(bool(value.thing)) if isinstance(value, Static) and value == NONE else truth(value)

    def narrowed(self, facts: Facts) -> Variables:
        """Return the variables, with what a condition has told of them."""
        variables = dict(self.variables)
        for name, (low, high) in facts.items():
            x = variables[name]
            if isinstance(x, Scalar) and not x.fixed and max(low, x.bounds[0]) <= min(high, x.bounds[1]):
                variables[name] = replace(x, known=(max(low, x.bounds[0]), min(high, x.bounds[1])))
        return variables

    def frozen(self, thing: Any) -> Value:
        """Return what a global is worth now."""
        thing = thing.value if isinstance(thing, enum.Enum) else thing
        if isinstance(thing, int | float | complex | np.number | np.bool_):
            return constant(thing)
        if isinstance(thing, tuple):
            return Group(tuple(map(self.frozen, thing)), getattr(thing, "_fields", ()))
        if isinstance(thing, Array | list | dict | set):
            remedy = "pass it as an argument" if isinstance(thing, Array) else "make it a tuple or a NumPy array"
            raise Refusal(f"a kernel cannot use a global {type(thing).__name__}; {remedy}")
        return next((value for register, value in REGISTERS.items() if register is thing), Static(thing))

    def indexable(self, value: Value) -> Value:
        """Return a global NumPy array as a table, and anything else as it is."""
        is_table = isinstance(value, Static) and isinstance(value.thing, np.ndarray)
        return arrays.table(self, value.thing) if is_table and isinstance(value, Static) else value

    def _constant(self, node: ast.Constant) -> Value:
        return self.frozen(node.value)

    def _name(self, node: ast.Name) -> Value:
        if isinstance(value := self.variables.get(node.id), Conflict):
            raise Refusal(f"`{node.id}` is {value.kinds}, and a variable needs one type where paths join")
        if value is not None:
            return value
        if node.id in self.source.function.__code__.co_varnames:
            raise UnboundError(f"`{node.id}` is used before it is assigned")
        try:
            return self.frozen(self.source.look_up(node.id))
        except KeyError:
            raise Refusal(f"the name `{node.id}` is not defined") from None

    def _tuple(self, node: ast.Tuple) -> Value:
        return Group(tuple(self.values(node.elts)))

    def _slice(self, node: ast.Slice) -> Value:
        parts = self.values(
            [part or ast.copy_location(ast.Constant(None), node) for part in (node.lower, node.upper, node.step)]
        )
        return Static(arrays.Slice(*map(self.settled, parts)))

    def _joinedstr(self, node: ast.JoinedStr) -> Value:
        fields = [
            part if isinstance(part, ast.FormattedValue) else ast.FormattedValue(part, -1) for part in node.values
        ]
        specs = [ast.unparse(field.format_spec)[2:-1] if field.format_spec else "" for field in fields]
        values = map(self.settled, self.values([field.value for field in fields]))
        return Static(library.Formatted(tuple(zip(values, specs, strict=True))))

    def _attribute(self, node: ast.Attribute) -> Value:
        owner, name = self.indexable(self.value(node.value)), node.attr
        if isinstance(owner, Static):
            try:
                return self.frozen(getattr(owner.thing, name))
            except AttributeError as error:
                raise Refusal(str(error)) from None
        if isinstance(owner, Group) and name in owner.names:
            return owner.parts[owner.names.index(name)]
        found = _attributes(owner).get(name)
        if found is None:
            raise Refusal(f"in a kernel, {describe(owner)} has no attribute `{name}`")
        return found

    def _subscript(self, node: ast.Subscript) -> Value:
        return self.element(*self.values([node.value, node.slice]))

    def element(self, owner: Value, key: Value) -> Value:
        """Return ``owner[key]``."""
        if isinstance(owner := self.indexable(owner), View):
            return arrays.subscript(self, owner, key)
        if not isinstance(owner, Group):
            raise Refusal(f"{describe(owner)} cannot be indexed")
        if isinstance(key, Static) and isinstance(part := key.thing, arrays.Slice):
            ends = [None if x == NONE else whole(x, "a slice's end") for x in (part.start, part.stop, part.step)]
            if any(end and end.literal is None for end in ends) or (ends[2] and not ends[2].literal):
                raise Refusal("a tuple can only be sliced by constants, with a step that is not zero")
            return Group(owner.parts[slice(*[end.literal if end else None for end in ends])])
        count, index = len(owner.parts), whole(key, "an index")
        if count == 0 or (index.literal is not None and not -count <= index.literal < count):
            raise Refusal(f"the index {index.code} is out of range for {describe(owner)}")
        if index.literal is not None:
            return owner.parts[int(index.literal)]
        index = self.reusable(arrays.position(self, index, constant(count)))
        result = owner.parts[-1]
        for i in reversed(range(count - 1)):
            result = _either(arithmetic.compare("==", index, constant(i)), owner.parts[i], result)
        return result

    def operate(self, operator: ast.operator, a: Value, b: Value) -> Value:
        """Apply a binary operator."""
        if isinstance(operator, ast.Add) and isinstance(a, Group) and isinstance(b, Group):
            return Group(a.parts + b.parts)
        if isinstance(operator, ast.MatMult):
            raise Refusal("a kernel has no @; multiply and add the elements in a loop")
        return arithmetic.binary(SYMBOLS[type(operator)], number(a, "an operand"), number(b, "an operand"), self.here)

    def _binop(self, node: ast.BinOp) -> Value:
        return self.operate(node.op, *self.values([node.left, node.right]))

    def _unaryop(self, node: ast.UnaryOp) -> Value:
        if isinstance(node.op, ast.Not):
            return arithmetic.negate(self.condition(node.operand))
        return arithmetic.unary(SYMBOLS[type(node.op)], number(self.value(node.operand), "an operand"))

    def _compare(self, node: ast.Compare) -> Value:
        values = self.values([node.left, node.comparators[0]])
        return self._chain([node.left, *node.comparators], node.ops, *values)

    def _chain(self, nodes: Sequence[ast.expr], operators: Sequence[ast.cmpop], a: Value, b: Value) -> Value:
        b = self.settled(b) if operators[1:] else b
        first = self._comparison(operators[0], a, b)
        if isinstance(a, Scalar) and isinstance(b, Scalar) and {a.dtype.kind, b.dtype.kind} <= set("iu"):
            first = replace(first, facts=self._facts(SYMBOLS.get(type(operators[0]), ""), nodes[:2], a, b))
        if not operators[1:]:
            return first
        return self._and_or(True, first, lambda: self._chain(nodes[1:], operators[1:], b, self.value(nodes[2])))

    def _facts(self, symbol: str, nodes: Sequence[ast.expr], a: Scalar, b: Scalar) -> tuple[Facts, Facts]:
        def where(symbol: str) -> Facts:
            sides = ((symbol, a, b), (symbol.translate({60: 62, 62: 60}), b, a))
            return {
                node.id: _bounds_where(holds, x.bounds, other.bounds)
                for node, (holds, x, other) in zip(nodes, sides, strict=True)
                if isinstance(node, ast.Name) and node.id in self.variables
            }

        return (where(_OPPOSITE[symbol]), where(symbol)) if symbol else ({}, {})

    def _comparison(self, operator: ast.cmpop, a: Value, b: Value) -> Scalar:
        if isinstance(operator, ast.In | ast.NotIn):
            if not isinstance(b, Group):
                raise Refusal(f"in a kernel, `in` takes a tuple, and this is {describe(b)}")
            a = self.settled(a)
            tests = (self._comparison(ast.Eq(), a, part) for part in b.parts)
            same = reduce(lambda x, y: library.logical("||", x, y), tests, constant(False))
        elif isinstance(a, Static) or isinstance(b, Static):
            types = [as_dtype(x.thing) if isinstance(x, Static) else None for x in (a, b)]
            same = constant(a == b or (types[0] is not None and types[1] is not None and types[0] == types[1]))
        elif isinstance(a, Group) and isinstance(b, Group):
            tests = (self._comparison(ast.Eq(), x, y) for x, y in zip(a.parts, b.parts, strict=False))
            same = reduce(lambda x, y: library.logical("&&", x, y), tests, constant(len(a.parts) == len(b.parts)))
        elif type(operator) in SYMBOLS:
            return arithmetic.compare(SYMBOLS[type(operator)], number(a, "an operand"), number(b, "an operand"))
        elif number(a).dtype == number(b).dtype == BOOL:
            same = arithmetic.compare("==", number(a), number(b))
        else:
            raise Refusal("in a kernel, `is` is for None, True and False; compare numbers with ==")
        if isinstance(operator, ast.Lt | ast.LtE | ast.Gt | ast.GtE):
            raise Refusal(f"in a kernel, {describe(a)} and {describe(b)} have no order")
        return arithmetic.negate(same) if isinstance(operator, ast.NotIn | ast.NotEq | ast.IsNot) else same

    def _boolop(self, node: ast.BoolOp) -> Value:
        return self._short_circuit(node, node.values, self.value)

    def _short_circuit(self, node: ast.BoolOp, parts: Sequence[ast.expr], read: Callable[[ast.expr], Value]) -> Value:
        result = read(parts[0])
        for part in parts[1:]:
            result = self._and_or(isinstance(node.op, ast.And), number(result), lambda part=part: read(part))  # type: ignore[misc]
        return result

    def _and_or(self, both: bool, first: Scalar, rest: Callable[[], Value]) -> Value:
        first = first if first.dtype == BOOL else self.reusable(first)
        test = truth(first)
        if test.literal is not None:
            return rest() if test.literal == both else first
        second, lines = self._given(test.facts[both], rest)
        if not (first.dtype == BOOL and isinstance(second, Scalar) and second.dtype == BOOL):
            sides = [(first, list[str | Lines]()), (second, lines)]
            return self._select(test, sides[both], sides[not both])
        if lines:
            other: tuple[Value, Lines] = (constant(not both), [])
            result = number(self._select(test, *([(second, lines), other] if both else [other, (second, lines)])))
        else:
            result = library.logical("&&" if both else "||", first, second)
        facts = dict(first.facts[both])
        for name, (low, high) in second.facts[both].items():
            earlier = facts.get(name, (low, high))
            facts[name] = max(low, earlier[0]), min(high, earlier[1])
        return replace(result, facts=({}, facts) if both else (facts, {}))

    def _given(self, facts: Facts, translate: Callable[[], Value]) -> tuple[Value, Lines]:
        """Translate what is evaluated only under a condition."""
        before, self.variables = self.variables, self.narrowed(facts)
        try:
            with self.into([]) as lines:
                return translate(), lines
        finally:
            self.variables = before

    def _ifexp(self, node: ast.IfExp) -> Value:
        test = self.condition(node.test)
        if test.literal is not None:
            return self.value(node.body if test.literal else node.orelse)
        first = self._given(test.facts[1], lambda: self.value(node.body))
        return self._select(test, first, self._given(test.facts[0], lambda: self.value(node.orelse)))

    def _select(self, test: Scalar, first: tuple[Value, Lines], second: tuple[Value, Lines]) -> Value:
        result = _either(test if isinstance(first[0], Scalar) else (test := self.reusable(test)), first[0], second[0])
        if not first[1] and not second[1]:
            return result
        home = self.home(self.fresh_name(), result)
        for opening, (value, lines) in ((f"if ({test.code}) {{", first), ("} else {", second)):
            self.emit(opening)
            self.lines += lines
            self.copy([(home, value)])
        self.emit("}")
        return home

    def _call(self, node: ast.Call) -> Value:
        if any(keyword.arg is None for keyword in node.keywords):
            raise Refusal("a kernel cannot spread arguments with **")
        callee = self.value(node.func)
        given = self.values([*node.args, *(keyword.value for keyword in node.keywords)])
        arguments = given[: len(given) - len(node.keywords)]
        keywords = {str(keyword.arg): x for keyword, x in zip(node.keywords, given[len(arguments) :], strict=True)}
        if not isinstance(callee, Static):
            raise Refusal(f"{describe(callee)} cannot be called")
        function = callee.thing
        handler = (
            function.handler
            if isinstance(function, _Method)
            else next((handler for known, handler in library.HANDLERS.items() if known is function), None)
        )
        if handler is None and (dtype := as_dtype(function)) is not None:
            handler = lambda _, x, /: convert(number(x), dtype)  # noqa: E731
        if handler is None:
            return self.call_function(function, arguments, keywords)
        if function is len:
            arguments = [self.indexable(x) for x in arguments]
        try:
            inspect.signature(handler).bind(self, *arguments, **keywords)
        except TypeError as error:
            raise Refusal(f"{ast.unparse(node.func)}: {error}") from None
        return handler(self, *arguments, **keywords)


class _Method:
    def __init__(self, handler: library.Handler) -> None:
        self.handler = handler


def _either(test: Scalar, a: Value, b: Value) -> Value:
    like = unify(a, b)
    if isinstance(like, Conflict):
        raise Refusal(f"this is {like.kinds}")
    pairs = zip(leaves(a), leaves(b), strict=True)

    def choose(_: str, leaf: Scalar) -> Scalar:
        (_, first), (_, second) = next(pairs)
        return arithmetic.choose(test, first, second, leaf)

    return map_leaves(like, choose)


def _attributes(x: Value) -> Variables:
    if isinstance(x, Scalar):
        dtype = library.real_type(x.dtype)
        parts = [Scalar(f"{x.at(Level.ATOM)}.{part}", dtype) for part in ("re", "im")]
        real, imag = parts if x.dtype.kind == "c" else (x, constant(0, dtype))
        return {"real": real, "imag": imag, "conjugate": Static(_Method(lambda out: library.conjugate(out, x)))}
    if not isinstance(x, View):
        return {}

    def reshape(_: Writer, first: Value, *others: Value) -> Value:
        return arrays.reshape(x, first.parts if isinstance(first, Group) else (first, *others))

    def fill(out: Writer, value: Value) -> Value:
        arrays.store(out, x, arrays.subscript(out, x, Static(...)), number(value))
        return NONE

    size, itemsize = arrays.size_of(x.shape), constant(x.data.dtype.itemsize)
    return {
        "shape": Group(x.shape),
        "strides": Group(tuple(arithmetic.binary("*", stride, itemsize) for stride in x.strides)),
        "size": size,
        "ndim": constant(len(x.shape)),
        "itemsize": itemsize,
        "nbytes": arithmetic.binary("*", size, itemsize),
        "dtype": Static(x.data.dtype),
        "T": arrays.transposed(x),
        "reshape": Static(_Method(reshape)),
        "ravel": Static(_Method(lambda _: arrays.reshape(x, [size]))),
        "view": Static(_Method(lambda _, dtype: arrays.reinterpret(x, dtype_named(dtype)))),
        "fill": Static(_Method(fill)),
    }
