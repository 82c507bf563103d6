"""Indexing, slicing and storing to arrays, and the arrays that a kernel declares."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from anywarp._types import NAMES
from anywarp.cuda.translate.arithmetic import binary, call, compare, infix
from anywarp.cuda.translate.conversion import convert, number, whole
from anywarp.cuda.translate.printing import quote
from anywarp.cuda.translate.values import (
    BOOL,
    CONSTANT,
    EXTENTS,
    FLOAT16,
    INT64,
    LOCAL,
    NONE,
    SHARED,
    DType,
    Group,
    Level,
    Refusal,
    Scalar,
    Static,
    Value,
    View,
    c_name,
    constant,
    describe,
    fits,
)
from anywarp.cuda.translate.writer import Writer

_LARGEST_TABLE = 1 << 20
ZERO, ONE = constant(0), constant(1)


@dataclass(frozen=True)
class Slice:
    """``start:stop:step``, each of which may be None. It travels as a `Static`."""

    start: Value
    stop: Value
    step: Value


def _times(a: Scalar, b: Scalar) -> Scalar:
    """Multiply for a place in memory, which cannot overflow."""
    if 0 in {a.literal, b.literal}:
        return ZERO
    if 1 in {a.literal, b.literal} or None not in {a.literal, b.literal}:
        return binary("*", a, b)
    product = binary("*", a, b)
    return product if product.known else infix(a, "*", b, INT64)


def size_of(shape: Sequence[Scalar]) -> Scalar:
    """Return the number of elements."""
    size = reduce(_times, shape, ONE)
    return size if fits(size.known, EXTENTS) else replace(size, known=EXTENTS)


def dense_view(data: Scalar, shape: Sequence[Scalar], origins: frozenset[str], declared: str = "") -> View:
    """Return an array in C's order."""
    strides = tuple(size_of(shape[axis + 1 :]) for axis in range(len(shape)))
    return View(data, tuple(shape), strides, origins, True, declared)


def transposed(view: View) -> View:
    """Return the view with its axes reversed."""
    return View(view.data, view.shape[::-1], view.strides[::-1], view.origins, view.dense and len(view.shape) < 2)


def fail(out: Writer, message: str, unless: Scalar | None = None) -> None:
    """End the launch with a message."""
    if unless is None or not unless.literal:
        out.has_effects = True
        place = f"{quote(out.source.file)}, {out.node.lineno}, {quote(out.source.name)}"
        out.emit((f"if (!{unless.at(Level.ATOM)}) " if unless else "") + f"PY_FAIL({quote(message)}, {place});")


def position(out: Writer, value: Value, extent: Scalar, axis: int = 0) -> Scalar:
    """Return an index from the start, for one that may be from the end."""
    i = convert(whole(value, "an index"), INT64)
    if i.literal is not None and extent.literal is not None and not -extent.literal <= i.literal < extent.literal:
        fail(out, f"IndexError: {i.literal} is out of bounds for axis {axis}, of {extent.literal}")
    if i.bounds[1] < 0:
        i = binary("+", extent, i)
    elif i.bounds[0] < 0 and number(value).dtype.kind != "u":
        i = call("py::index", INT64, i, extent)
    if out.unit.checks_bounds:
        i = out.reusable(i)
        inside = infix(compare(">=", i, ZERO), "&&", compare("<", i, extent), BOOL)
        fail(out, f"IndexError: the index of axis {axis} is out of bounds", inside)
    return i


def _cut(out: Writer, part: Slice, extent: Scalar) -> tuple[Scalar, Scalar, Scalar]:
    """Return a slice's first index, its length and its step."""
    step = ONE if part.step == NONE else out.reusable(convert(whole(part.step, "a slice's step"), INT64))
    fail(out, "ValueError: a slice's step cannot be zero", compare("!=", step, ZERO))
    down = compare("<", step, ZERO)
    back = convert(down, INT64)

    def end(given: Value, default: Scalar) -> Scalar:
        if given == NONE:
            return default
        i = convert(whole(given, "a slice's end"), INT64)
        if None in {i.literal, extent.literal, step.literal}:
            return call("py::slice_end", INT64, i, extent, down)
        return constant(slice(i.literal, None, step.literal).indices(extent.literal)[0])

    start = out.reusable(end(part.start, _times(back, binary("-", extent, ONE))))
    stop = end(part.stop, binary("-", _times(binary("-", ONE, back), extent), back))
    if None not in {start.literal, stop.literal, step.literal}:
        return start, constant(len(range(start.literal, stop.literal, step.literal))), step
    whole_axis = (start.literal, step.literal) == (0, 1)
    count = stop if whole_axis else call("py::steps", INT64, start, stop, step)
    count = count if count.fixed else replace(count, known=(0, extent.bounds[1]))
    return start, out.reusable(count), step


def _spread(key: Value, rank: int) -> list[Value]:
    """Return one part of the key for each axis, and one for each new axis."""
    parts = list(key.parts if isinstance(key, Group) else [key])
    at = parts.index(Static(...)) if Static(...) in parts else len(parts)
    del parts[at : at + 1]
    given = sum(part != NONE for part in parts)
    if given > rank:
        raise Refusal(f"{given} indices are too many for an array of {rank} dimension{'s' * (rank != 1)}")
    parts[at:at] = [Static(Slice(NONE, NONE, NONE))] * (rank - given)
    return parts


def subscript(out: Writer, view: View, key: Value) -> Scalar | View:
    """Return an element, as C++ that can be assigned to, or a view."""
    offset, indices, axis, dense = ZERO, [], 0, view.dense
    shape: list[Scalar] = []
    strides: list[Scalar] = []
    for part in _spread(key, len(view.shape)):
        if part == NONE:
            shape, strides = [*shape, ONE], [*strides, ONE]
            continue
        if isinstance(part, Static) and isinstance(part.thing, Slice):
            i, count, step = _cut(out, part.thing, view.shape[axis])
            dense &= part.thing.step == NONE and (not shape or part.thing.start == part.thing.stop == NONE)
            shape.append(count)
            strides.append(_times(view.strides[axis], step))
        else:
            i, dense = position(out, part, view.shape[axis], axis), dense and not shape
        indices.append(i)
        offset = binary("+", offset, _times(i, view.strides[axis]))
        axis += 1
    if not shape:
        nested = view.declared + "".join(f"[{i.code}]" for i in indices)
        code = nested if view.declared else f"{view.data.at(Level.ATOM)}[{offset.code}]"
        return Scalar(out.here + code, view.data.dtype)
    data = view.data if offset.literal == 0 else replace(infix(view.data, "+", offset, view.data.dtype), pointer=True)
    return View(data, tuple(shape), tuple(strides), view.origins, dense)


def note_write(out: Writer, view: View) -> None:
    """Record that the function may write to `view`."""
    if CONSTANT in view.origins:
        raise Refusal("a constant or global array cannot be written to; pass the array as an argument")
    out.written |= view.origins
    out.has_effects |= view.origins != {LOCAL}


def store(out: Writer, view: View, target: Scalar | View, value: Value) -> None:
    """Assign to what `subscript` gave for `view`. An array is copied in the order that lets it be shifted."""
    note_write(out, view)
    if isinstance(target, Scalar):
        out.emit(f"{target.code} {out.here}= {convert(number(value, 'an element'), target.dtype).code};")
        return
    rank = len(target.shape)
    value, target = out.settled(value), out.settled(target)  # type: ignore[assignment]
    assert isinstance(target, View)
    if isinstance(value, Group):
        fail(out, "ValueError: the lengths differ", compare("==", target.shape[0], constant(len(value.parts))))
        for i, part in enumerate(value.parts):
            store(out, view, subscript(out, target, constant(i)), part)
        return
    if isinstance(value, View) and len(value.shape) > rank:
        raise Refusal(f"{describe(value)} cannot be assigned to {describe(target)}")
    at = counter = Scalar(out.fresh_name("i"), INT64, known=EXTENTS)
    source = value if isinstance(value, View) and len(value.shape) == rank else None
    if source:
        fail(out, "ValueError: the shapes differ", compare("==", target.shape[0], source.shape[0]))
    out.emit(f"for (int64_t {at.code} = 0; {at.code} < {target.shape[0].code}; ++{at.code}) {{")
    if source and source.origins & target.origins and source.data.dtype == target.data.dtype:
        ahead = f"({target.data.code} - {source.data.code}) * {target.strides[0].at(Level.UNARY)} > 0"
        last = binary("-", binary("-", target.shape[0], ONE), counter)
        at = out.snapshot(replace(counter, code=f"{ahead} ? {last.code} : {counter.code}"))
    store(out, view, subscript(out, target, at), subscript(out, source, at) if source else value)
    out.emit("}")


def reshape(view: View, extents: Sequence[Value]) -> View:
    """Return a contiguous array in another shape, one of whose extents may be -1."""
    if not view.dense:
        raise Refusal("only an array that is known to be contiguous, in C's order, can change its shape or type")
    shape = [convert(whole(extent, "an extent"), INT64) for extent in extents]
    rest = size_of([extent for extent in shape if extent.literal != -1])
    shape = [binary("//", size_of(view.shape), rest) if extent.literal == -1 else extent for extent in shape]
    return dense_view(
        view.data, [extent if extent.fixed else replace(extent, known=EXTENTS) for extent in shape], view.origins
    )


def reinterpret(view: View, dtype: DType) -> View:
    """Return the same bytes as another type."""
    shape = reshape(view, view.shape or [ONE]).shape
    last = binary("//", _times(shape[-1], constant(view.data.dtype.itemsize)), constant(dtype.itemsize))
    data = Scalar(f"reinterpret_cast<{c_name(dtype)}*>({view.data.code})", dtype, fixed=view.data.fixed, pointer=True)
    return dense_view(data, [*shape[:-1], last], view.origins)


def declare(out: Writer, origin: str, shape: Value, dtype: DType) -> View:
    """Return a new shared or local array. A shared one of size 0 is the launch's dynamic shared memory."""
    extents = [whole(part, "an extent").literal for part in (shape.parts if isinstance(shape, Group) else [shape])]
    if None in extents:
        raise Refusal("this array's shape must be known when the kernel is compiled: use literals or globals")
    if origin == SHARED and extents == [0]:
        out.declarations["dynamic_shared"] = "extern __shared__ __align__(16) char dynamic_shared[];"
        data = Scalar("reinterpret_cast<uint8_t*>(dynamic_shared)", np.dtype("uint8"), fixed=True, pointer=True)
        count = Scalar("int64_t(py::dynamic_shared_bytes())", INT64, known=(0, 1 << 32), fixed=True)
        return reinterpret(dense_view(data, [count], frozenset([origin])), dtype)
    if not extents or min(extents) < 1:
        raise Refusal(f"an array cannot have the shape {tuple(extents)}")
    if (size := math.prod(extents) * dtype.itemsize) > (most := (48 if origin == SHARED else 512) << 10):
        raise Refusal(f"this array has {size} bytes, and the limit is {most}")
    name = out.name_for(out.node, out.assigned_names.get(out.node, origin.strip("<>")))
    prefix = "__shared__ " * (origin == SHARED)
    out.declarations[name] = f"{prefix}{c_name(dtype)} {name}{''.join(f'[{extent}]' for extent in extents)};"
    data = Scalar(name + "[0]" * (len(extents) - 1), dtype, fixed=True, pointer=True)
    return dense_view(data, [constant(extent) for extent in extents], frozenset([origin]), name)


def table(out: Writer, values: NDArray[Any], space: str = "__device__ const") -> View:
    """Return a NumPy array as a constant that is frozen now."""
    dtype = values.dtype.newbyteorder("=")
    if dtype.name not in NAMES or dtype == FLOAT16 or not 0 < values.size <= _LARGEST_TABLE:
        raise Refusal(
            f"a global array of {values.size} {dtype} elements cannot be frozen into a kernel; pass it as an argument"
        )
    key = (space, dtype, values.astype(dtype).tobytes())
    if key not in out.unit.tables:
        out.unit.names.add(name := out.unit.new_name(f"table{len(out.unit.tables)}"))
        elements = ", ".join(constant(x, dtype).code for x in values.flat)
        out.unit.tables[key] = name, f"{space} {c_name(dtype)} {name}[] = {{{elements}}};\n"
    data = Scalar(f"const_cast<{c_name(dtype)}*>({out.unit.tables[key][0]})", dtype, fixed=True, pointer=True)
    return dense_view(data, [constant(extent) for extent in values.shape], frozenset([CONSTANT]))
