"""Makes a whole translation unit of a kernel and the device functions that it calls."""

import ast
import inspect
import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from types import FunctionType
from typing import Any

from anywarp.cuda._errors import TypingError
from anywarp.cuda._source import Source
from anywarp.cuda.translate import arrays, printing
from anywarp.cuda.translate.conversion import convert, number
from anywarp.cuda.translate.expressions import UnboundError, Variables
from anywarp.cuda.translate.printing import Lines
from anywarp.cuda.translate.statements import Statements
from anywarp.cuda.translate.values import (
    EXTENTS,
    INT32,
    INT64,
    LOCAL,
    NONE,
    SMALL,
    Conflict,
    DType,
    Group,
    Refusal,
    Scalar,
    Static,
    Value,
    View,
    describe,
    fits,
    leaves,
    map_leaves,
    unify,
    views_in,
)
from anywarp.cuda.translate.writer import Unit
from anywarp.cuda.types import ArrayType, Signature, void

_DEEPEST_CALLS = 32


@dataclass
class Function:
    """A Python function that kernels can call, with the signatures that it was given, if any."""

    source: Source
    signatures: tuple[Signature, ...] = ()


@dataclass
class Translation:
    """A kernel in CUDA C++."""

    name: str
    text: str
    """For the compiler, with the places of the Python."""
    shown: str
    parameters: list[tuple[str, int, DType, bool, bool]]
    """Each one's name in Python, the number of its argument, its type, whether it is a pointer, and is written to."""
    quoted: dict[str, str]
    """The text of each file."""


def array_kind(dtype: DType, rank: int, layout: str, small: bool = False) -> View:
    """Return the kind of value that an array argument is. Its extents may be known to be `SMALL`."""
    extents = [Scalar("", INT64, known=SMALL if small else EXTENTS)] * rank
    strides = (Scalar("", INT64),) * rank
    return View(Scalar("", dtype, pointer=True), tuple(extents), strides, frozenset([layout]), layout == "C")


def _kind_of_part(path: str, leaf: Scalar) -> Scalar:
    known = None if "shape" not in path else SMALL if fits(leaf.known, SMALL) else EXTENTS
    return leaf if leaf.literal is not None else Scalar("", leaf.dtype, known=known, pointer=leaf.pointer)


def _kind(value: Value) -> Value:
    """Return what a function's version depends on: types, and an array's constant extents and strides."""
    if isinstance(value, View):
        blank = map_leaves(value, _kind_of_part)
        assert isinstance(blank, View)
        return replace(blank, origins=frozenset(), declared="")
    if isinstance(value, Group):
        return replace(value, parts=tuple(map(_kind, value.parts)))
    return Scalar("", value.dtype) if isinstance(value, Scalar) else value


def _fits(kind: Value, declared: Any) -> bool:
    if isinstance(declared, ArrayType):
        return isinstance(kind, View) and (kind.data.dtype, len(kind.shape)) == (declared.dtype.dtype, declared.ndim)
    return isinstance(kind, Scalar) and declared != void


def choose_signature(function: Function, kinds: Sequence[Value]) -> tuple[Signature | None, list[Value]]:
    """Return the signature that suits the arguments best, and their kinds as it has them."""
    if not function.signatures:
        return None, list(kinds)

    def losses(signature: Signature) -> tuple[int, int]:
        pairs = [(x.dtype, to.dtype) for x, to in zip(kinds, signature.args, strict=True) if isinstance(x, Scalar)]
        return sum(not _safe(a, b) for a, b in pairs), sum(a != b for a, b in pairs)

    fitting = [
        one for one in function.signatures
        if len(one.args) == len(kinds) and all(_fits(x, to) for x, to in zip(kinds, one.args, strict=True))
    ]  # fmt: skip
    if not fitting:
        given, known = ", ".join(map(describe, kinds)), " or ".join(map(repr, function.signatures))
        raise Refusal(f"{function.source.name} is declared as {known}, and got {given}")
    best = min(fitting, key=losses)
    return best, [_as_declared(x, to) for x, to in zip(kinds, best.args, strict=True)]


def _as_declared(kind: Value, declared: Any) -> Value:
    if not isinstance(kind, Scalar):
        return kind
    return Scalar("", declared.dtype, known=kind.known if declared.dtype in {INT32, INT64} else None)


def _safe(given: DType, wanted: Any) -> bool:
    return bool(given <= wanted)


@dataclass
class _Version:
    """A function for one kind of arguments."""

    name: str
    source: Source
    parameters: list[Value] = field(default_factory=list)
    result: Value | None = None
    written: set[str] = field(default_factory=set)
    has_effects: bool = False
    wide: set[str] = field(default_factory=set)
    lines: Lines = field(default_factory=list)


class _Program(Unit):
    def __init__(self, checks_bounds: bool) -> None:
        super().__init__(checks_bounds, {"dynamic_shared"})
        self.versions: dict[Hashable, _Version] = {}
        self.finished: list[_Version] = []
        self.open: list[_Version] = []
        self.adopted: dict[FunctionType, Function] = {}

    def version(self, function: Function, kinds: Sequence[Value], signature: Signature | None) -> _Version:
        key = (function.source, *kinds)
        if key in self.versions:
            if self.versions[key] in self.open[:-1]:
                raise Refusal("a function may call itself, but two cannot call each other")
            return self.versions[key]
        if len(self.open) > _DEEPEST_CALLS:
            raise Refusal(f"calls may be nested {_DEEPEST_CALLS} deep")
        self.names.add(name := self.new_name(function.source.name + "_device" * bool(self.open)))
        self.open.append(version := self.versions.setdefault(key, _Version(name, function.source)))
        try:
            while True:  # A recursive function is translated until its result stays the same.
                known = (version.result, set(version.written), version.has_effects)
                body = _Body(self, version, kinds, signature)
                settled = not body.recurses or known == (version.result, version.written, version.has_effects)
                if settled and not body.found_wide_late:
                    break
        finally:
            self.open.pop()
        if body.postponed:
            raise body.postponed[0]
        self.finished.append(version)
        return version


class _Body(Statements):
    """Making one translates a version."""

    def __init__(
        self, program: _Program, version: _Version, kinds: Sequence[Value], signature: Signature | None
    ) -> None:
        super().__init__(program, version.source, version.wide)
        self.program, self.version, self.recurses = program, version, False
        self.is_kernel = version is program.open[0]
        node = self.source.node
        names = [*inspect.signature(self.source.function, follow_wrapped=False).parameters]
        version.parameters = [self._receive(name, kind) for name, kind in zip(names, kinds, strict=True)]
        received = [leaf for value in version.parameters for _, leaf in leaves(value) if not leaf.fixed]
        for leaf in received:
            self.declarations[leaf.code] = ""
        self.variables = {name: self._inside(value) for name, value in zip(names, version.parameters, strict=True)}
        self.block([ast.copy_location(ast.Return(node.body), node.body)] if isinstance(node, ast.Lambda) else node.body)
        if self.reachable and not self.postponed:
            self.finish(NONE)
        version.written, version.has_effects = self.written, self.has_effects
        head = self._return(signature)
        used = set(re.findall(r"\w+", printing.without_marks("\n".join(printing.flatten(self.lines)))))
        parameters = ", ".join(f"{leaf.c_type} {leaf.code}" for leaf in received)
        declarations = [line for name, line in self.declarations.items() if line and name in used]
        version.lines = [*head[:-1], f"{head[-1]} {version.name}({parameters}) {{", *declarations, self.lines, "}"]

    def _receive(self, name: str, kind: Value) -> Value:
        """Name a parameter's leaves. A kernel is not passed the strides of a contiguous array."""
        if isinstance(kind, Group):
            ends = kind.names or range(len(kind.parts))
            return replace(
                kind, parts=tuple(self._receive(f"{name}_{e}", x) for e, x in zip(ends, kind.parts, strict=True))
            )
        if isinstance(kind, View) and kind.origins & {"C", "F"}:
            kind = replace(kind, strides=(), declared=min(kind.origins))
        home = self.home(name, kind)
        return replace(home, origins=frozenset([home.data.code])) if isinstance(home, View) else home

    def _inside(self, value: Value) -> Value:
        """Return a parameter with all of its strides, and with leaves that no other variable's assignment changes."""
        if isinstance(value, Group):
            return replace(value, parts=tuple(map(self._inside, value.parts)))
        if not isinstance(value, View) or not value.declared:
            return value
        if value.declared == "C":
            return arrays.dense_view(value.data, value.shape, value.origins)
        return arrays.transposed(arrays.dense_view(value.data, value.shape[::-1], value.origins))

    def _return(self, signature: Signature | None) -> list[str]:
        """Write each return, and give the lines up to the function's name."""
        declared = signature and signature.return_type
        result: Value = NONE
        for i, (value, place, node) in enumerate(self.returns):
            with self.at(node):
                if self.is_kernel and value != NONE:
                    raise Refusal("a kernel returns nothing; store its results in an array")
                if any(LOCAL in view.origins for view in views_in(value)):
                    raise Refusal("a local array cannot be returned, as it ends with its function; pass one in instead")
                if declared and declared != void and not isinstance(declared, ArrayType):
                    self.returns[i] = convert(number(value, "the result"), declared.dtype), place, node
                result = unify(result, self.returns[i][0]) if i else self.returns[i][0]
                if isinstance(result, Conflict):
                    raise Refusal(f"the result is {result.kinds}")
        kinds = [result, *([self.version.result] if self.version.result and self.returns else [])]
        result = reduce(unify, kinds)
        origins = iter(views_in(result))
        result = _with_origins(_kind(result), origins)
        self.version.result = result if self.returns or not self.postponed else None
        fields = [leaf for _, leaf in leaves(result) if not leaf.fixed]
        for value, place, node in self.returns:
            codes = ", ".join(leaf.code for leaf in self.converted(value, result))
            with self.into(place), self.at(node):
                if fields or node is not self.source.node:
                    self.emit(f"return {{{codes}}};" if len(fields) > 1 else f"return {codes}".strip() + ";")
        if self.is_kernel:
            return ["__global__ void"]
        if len(fields) < 2:
            return [f"__device__ {fields[0].c_type if fields else 'void'}"]
        members = " ".join(f"{leaf.c_type} v{i};" for i, leaf in enumerate(fields))
        return [f"struct {self.version.name}_t {{ {members} }};", f"__device__ {self.version.name}_t"]

    def _callee(self, thing: Any) -> Function:
        if isinstance(found := getattr(thing, "_function", None), Function):
            return found
        if isinstance(plain := getattr(thing, "py_func", None), FunctionType):  # One that Numba compiles for the CPU.
            return self.program.adopted.get(plain) or self.program.adopted.setdefault(plain, Function(Source(plain)))
        name = describe(Static(thing))
        if isinstance(thing, FunctionType) and not thing.__module__.startswith("numpy"):
            raise Refusal(f"{name} is a plain Python function; decorate it with @cuda.jit(device=True)")
        allocates = getattr(thing, "__name__", "").split("_")[0] in {"zeros", "ones", "empty", "full", "array", "list"}
        hint = "; a kernel cannot allocate, so use cuda.local.array, or pass an array" if allocates else ""
        raise Refusal(f"{name} cannot be called in a kernel{hint}")

    def call_function(self, function: object, arguments: Sequence[Value], keywords: Variables) -> Value:
        """Call a device function, which is translated for these kinds of argument."""
        callee = self._callee(function)
        try:
            given = bind(callee.source, [*map(self.indexable, arguments)], keywords, self.frozen)
        except TypeError as error:
            raise Refusal(str(error)) from None
        signature, kinds = choose_signature(callee, [_kind(x) for x in given])
        try:
            version = self.program.version(callee, kinds, signature)
        except TypingError as error:
            error.add_note(f"called from {self.source.name}, at {self.source.file}:{self.node.lineno}")
            raise
        self.recurses |= version is self.version
        if version.result is None:
            raise UnboundError("this function has no result that does not call it again")
        origins: dict[str, frozenset[str]] = {}
        for inner, outer in zip(views_in(Group(tuple(version.parameters))), views_in(Group(tuple(given))), strict=True):
            origins[inner.data.code] = outer.origins
            if inner.data.code in version.written:
                arrays.note_write(self, outer)
        codes = [leaf.exact for x, kind in zip(given, kinds, strict=True) for leaf in self.converted(x, kind)]
        result = self._receive_result(version, f"{self.here}{version.name}({', '.join(codes)})")
        outside = (
            replace(view, origins=frozenset().union(*(origins.get(name, {name}) for name in view.origins)))
            for view in views_in(result)
        )
        return _with_origins(result, outside)

    def _receive_result(self, version: _Version, code: str) -> Value:
        assert version.result is not None
        self.has_effects |= version.has_effects
        fields = sum(not leaf.fixed for _, leaf in leaves(version.result))
        if fields == 1 and not version.has_effects and isinstance(version.result, Scalar):
            return replace(version.result, code=code)
        name = self.fresh_name()
        self.emit(f"const auto {name} = {code};" if fields else f"{code};")
        members = (f"{name}.v{i}" if fields > 1 else name for i in range(fields))
        return map_leaves(version.result, lambda _, leaf: leaf if leaf.fixed else replace(leaf, code=next(members)))


def _with_origins(value: Value, views: Iterator[View]) -> Value:
    if isinstance(value, Group):
        return replace(value, parts=tuple(_with_origins(part, views) for part in value.parts))
    return replace(value, origins=next(views).origins) if isinstance(value, View) else value


def bind(source: Source, arguments: Sequence[Value], keywords: Variables, freeze: Any) -> list[Value]:
    """Return the value of each parameter; `freeze` gives those of defaults. Raises `TypeError`."""
    signature = inspect.signature(source.function, follow_wrapped=False)
    try:
        bound = signature.bind(*arguments, **keywords).arguments
    except TypeError as error:
        raise TypeError(f"{source.name}{signature}: {error}") from None
    values: list[Value] = []
    for name, parameter in signature.parameters.items():
        if parameter.kind == parameter.VAR_KEYWORD:
            raise TypeError(f"{source.name}: a kernel's functions cannot take **{name}")
        if parameter.kind == parameter.VAR_POSITIONAL:
            values.append(Group(bound.get(name, ())))
        else:
            values.append(bound[name] if name in bound else freeze(parameter.default))
    return values


def result_type(function: Function, dtypes: Sequence[DType]) -> DType:
    """Return the type of the number that a function returns for numbers of these types."""
    program = _Program(False)
    program.open.append(_Version("", function.source))  # So that it is not taken for a kernel.
    result = program.version(function, [Scalar("", dtype) for dtype in dtypes], None).result
    if not isinstance(result, Scalar):
        raise function.source.error(function.source.node, "it must return a number on every path")
    return result.dtype


def translate(function: Function, kinds: Sequence[Value], checks_bounds: bool) -> Translation:
    """Translate a kernel for one kind of value in each parameter."""
    program = _Program(checks_bounds)
    kernel = program.version(function, kinds, None)
    versions: list[_Version] = []
    words = {kernel.name}
    for version in reversed(program.finished):  # An early round of a loop may have asked for others.
        if version.name in words:
            versions.insert(0, version)
            words |= set(re.findall(r"\w+", "\n".join(printing.flatten(version.lines))))
    head = "#include <cuda_fp16.h>\n" * bool(words & {"__half", "__half2float", "__double2half", "__float2half_rn"})
    head += "#include <anywarp/complex.cuh>\n" * ("anywarp" in words) + "#include <anywarp/python.cuh>\n"
    head += "".join(definition for name, definition in program.tables.values() if name in words)
    names = inspect.signature(function.source.function, follow_wrapped=False).parameters
    return Translation(
        kernel.name,
        head + "".join(printing.for_compiler(version.lines, version.source) for version in versions),
        "\n".join([head, *(printing.for_people(version.lines, version.source) for version in versions)]),
        [
            (name, position, INT32 if leaf.narrow else leaf.dtype, leaf.pointer, leaf.code in kernel.written)
            for position, (name, value) in enumerate(zip(names, kernel.parameters, strict=True), 1)
            for _, leaf in leaves(value)
            if not leaf.fixed
        ],
        {version.source.file: version.source.text for version in versions},
    )
