"""The names of `anywarp.cuda` that have a meaning only inside a kernel."""

from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from anywarp.cuda.translate.arithmetic import binary, call, choose, compare
from anywarp.cuda.translate.arrays import ZERO, declare, note_write, subscript, table
from anywarp.cuda.translate.conversion import convert, number, truth, whole
from anywarp.cuda.translate.library import HANDLERS, Handler, fused_multiply_add
from anywarp.cuda.translate.values import (
    BOOL,
    INT32,
    INT64,
    LOCAL,
    NONE,
    SHARED,
    UINT32,
    UINT64,
    DType,
    Group,
    Level,
    Refusal,
    Scalar,
    Static,
    Value,
    View,
    constant,
    describe,
    unify,
)
from anywarp.cuda.translate.writer import Writer
from anywarp.cuda.types import as_dtype


class DeviceOnly:
    """One such name, which may have others under it, as `atomic` has `add`."""

    def __init__(self, name: str) -> None:
        """Take the dotted name."""
        self.__name__ = name

    def __repr__(self) -> str:
        """Show the name."""
        return f"<{self.__name__}, for use in a kernel>"

    def __call__(self, *_: object, **__: object) -> NoReturn:
        """Refuse, as this is the host."""
        raise RuntimeError(f"{self.__name__} can only be used in a function that is decorated with @cuda.jit")

    def __getattr__(self, name: str) -> Any:
        """Refuse a name that it does not have."""
        raise AttributeError(f"anywarp lacks {self.__name__}.{name}")


ROOT = DeviceOnly("cuda")
REGISTERS: dict[DeviceOnly, Scalar] = {}


def _named(path: str) -> DeviceOnly:
    found = ROOT
    for name in path.split("."):
        found = vars(found).setdefault(name, DeviceOnly(f"{found.__name__}.{name}"))
    return found


def _intrinsic(path: str) -> Callable[[Handler], Handler]:
    return lambda handler: HANDLERS.setdefault(_named(path), handler)


def _register(name: str, axis: str) -> Scalar:
    least = int(name.endswith("Dim"))
    most = 1024 if name in {"threadIdx", "blockDim"} else (1 << 31) - 1 if axis == "x" else 65535
    return Scalar(f"int({name}.{axis})", INT32, known=(least, most - 1 + least))


for _name in ("threadIdx", "blockIdx", "blockDim", "gridDim"):
    REGISTERS.update({_named(f"{_name}.{axis}"): _register(_name, axis) for axis in "xyz"})
REGISTERS[_named("warpsize")] = constant(32, INT32)
REGISTERS[_named("laneid")] = Scalar("int(py::lane())", INT32, known=(0, 31))


def _over_axes(ndim: Value, along: Callable[[str], Scalar]) -> Value:
    count = whole(ndim, "the number of dimensions").literal
    if count not in {1, 2, 3}:
        raise Refusal("the number of dimensions must be the constant 1, 2 or 3")
    return along("x") if count == 1 else Group(tuple(map(along, "xyz"[:count])))


@_intrinsic("grid")
def _grid(_: Writer, ndim: Value) -> Value:
    def along(axis: str) -> Scalar:
        start = binary("*", _register("blockIdx", axis), _register("blockDim", axis))
        return binary("+", start, _register("threadIdx", axis))

    return _over_axes(ndim, along)


@_intrinsic("gridsize")
def _gridsize(_: Writer, ndim: Value) -> Value:
    return _over_axes(ndim, lambda axis: binary("*", _register("gridDim", axis), _register("blockDim", axis)))


def dtype_named(value: Value) -> DType:
    """Return the type of elements that `value` names."""
    dtype = as_dtype(value.thing) if isinstance(value, Static) else None
    if dtype is None:
        raise Refusal(f"a type such as float32 is needed, and this is {describe(value)}")
    return dtype


_intrinsic("shared.array")(lambda out, shape, dtype: declare(out, SHARED, shape, dtype_named(dtype)))
_intrinsic("local.array")(lambda out, shape, dtype: declare(out, LOCAL, shape, dtype_named(dtype)))


@_intrinsic("const.array_like")
def _constant_array(out: Writer, ary: Value) -> Value:
    if not isinstance(ary, Static) or not isinstance(ary.thing, np.ndarray):
        raise Refusal("const.array_like takes a NumPy array that is a global, or a variable of an enclosing function")
    if ary.thing.nbytes > 64 << 10:
        raise Refusal(f"this array has {ary.thing.nbytes} bytes, and constant memory has 65536")
    return table(out, ary.thing, "__constant__")


def _statement(out: Writer, code: str) -> Value:
    out.has_effects = True
    out.emit(code + ";")
    return NONE


def _without_arguments(name: str) -> Handler:
    return lambda out: _statement(out, f"__{name}()")


def _unsigned(value: Value) -> Scalar:
    return convert(whole(value, "a mask or an amount"), UINT32)


def _counting_barrier(name: str) -> Handler:
    return lambda out, predicate: out.effect(call(f"{out.here}__{name}", INT32, truth(predicate), known=(0, 1024)))


def _vote(name: str, dtype: DType) -> Handler:
    return lambda out, mask, predicate: out.effect(
        call(f"{out.here}__{name}", dtype, _unsigned(mask), truth(predicate))
    )


for _name in ("syncthreads", "threadfence", "threadfence_block", "threadfence_system"):
    _intrinsic(_name)(_without_arguments(_name))
for _name in ("syncthreads_count", "syncthreads_and", "syncthreads_or"):
    _intrinsic(_name)(_counting_barrier(_name))
for _name, _native in {"all_sync": "all_sync", "any_sync": "any_sync", "eq_sync": "uni_sync"}.items():
    _intrinsic(_name)(_vote(_native, BOOL))
_intrinsic("ballot_sync")(_vote("ballot_sync", UINT32))
_intrinsic("syncwarp")(lambda out, mask=None: _statement(out, f"__syncwarp({_unsigned(mask).code if mask else ''})"))
_intrinsic("nanosleep")(lambda out, ns: _statement(out, f"__nanosleep({_unsigned(ns).code})"))
_intrinsic("activemask")(lambda out: out.effect(call(f"{out.here}__activemask", UINT32)))
_intrinsic("lanemask_lt")(lambda _: Scalar("(1U << py::lane()) - 1", UINT32, Level.SUM))
_intrinsic("fma")(fused_multiply_add)
_intrinsic("cbrt")(HANDLERS[np.cbrt])


def _for_warp(value: Value) -> Scalar:
    x = number(value)
    if x.dtype.kind == "c":
        raise Refusal("a warp exchanges integers and floats; pass a complex number's parts one by one")
    return x if x.dtype.itemsize >= 4 else convert(x, np.dtype("float32") if x.dtype.kind == "f" else INT32)


def _shuffle(name: str) -> Handler:
    def handler(out: Writer, mask: Value, value: Value, lane: Value, /) -> Value:
        x = _for_warp(value)
        return out.effect(call(f"{out.here}__{name}", x.dtype, _unsigned(mask), x, _unsigned(lane)))

    return handler


for _name in ("shfl_sync", "shfl_up_sync", "shfl_down_sync", "shfl_xor_sync"):
    _intrinsic(_name)(_shuffle(_name))


@_intrinsic("match_any_sync")
def _match_any(out: Writer, mask: Value, value: Value) -> Value:
    return out.effect(call(f"{out.here}__match_any_sync", UINT32, _unsigned(mask), _for_warp(value)))


@_intrinsic("match_all_sync")
def _match_all(out: Writer, mask: Value, value: Value) -> Value:
    alike = out.snapshot(Scalar("0", INT32))
    address = Scalar(f"&{alike.code}", INT32, pointer=True)
    lanes = out.effect(call(f"{out.here}__match_all_sync", UINT32, _unsigned(mask), _for_warp(value), address))
    return Group((lanes, compare("!=", alike, ZERO)))


def _bits(name: str) -> Handler:
    def handler(_: Writer, value: Value, /) -> Value:
        x = whole(value, "the argument")
        spare, wide = max(0, 32 - 8 * x.dtype.itemsize), x.dtype.itemsize == 8
        bits = convert(convert(x, np.dtype(f"u{x.dtype.itemsize}")), UINT64 if wide else UINT32)
        result = call(f"__{name}{'ll' * wide}", bits.dtype, bits)
        if spare and name in {"clz", "brev"}:
            result = binary("-" if name == "clz" else ">>", result, constant(spare))
        dtype = UINT32 if name == "ffs" else x.dtype
        return convert(Scalar(f"int64_t({result.code})", INT64, known=None if name == "brev" else (0, 64)), dtype)

    return handler


for _name in ("popc", "clz", "ffs", "brev"):
    _intrinsic(_name)(_bits(_name))


@_intrinsic("selp")
def _selp(_: Writer, predicate: Value, a: Value, b: Value) -> Value:
    return choose(truth(predicate), number(a), number(b), number(unify(number(a), number(b))))


def _update(out: Writer, name: str, kinds: str, array: Value, index: Value, *values: Value) -> Value:
    if not isinstance(array, View) or LOCAL in array.origins:
        raise Refusal(f"an atomic works on a global or shared array, and its first argument is {describe(array)}")
    dtype, element = array.data.dtype, subscript(out, array, index)
    if dtype.kind not in kinds or dtype.itemsize < 4:
        allowed = ", ".join(np.dtype(f"{kind}{size}").name for kind in kinds for size in (4, 8))
        raise Refusal(f"atomic.{name} takes {allowed}, and this array is {dtype}")
    if not isinstance(element, Scalar):
        raise Refusal(f"an atomic needs an index for each of the array's {len(array.shape)} axes")
    note_write(out, array)
    native = name.removeprefix("nan") in {"min", "max"} and dtype.kind != "f"
    function = f"atomic{name[-3:].title()}" if native else f"py::atomic_{name.rstrip('_')}"
    place = Scalar(f"&{element.code}", dtype, pointer=True)
    return out.effect(call(out.here + function, dtype, place, *(convert(number(x), dtype) for x in values)))


def _atomic(name: str, kinds: str) -> Handler:
    return lambda out, array, idx, val: _update(out, name, kinds, array, idx, val)


for _kinds, _names in {"iuf": "add sub exch min max nanmin nanmax", "iu": "and_ or_ xor", "u": "inc dec"}.items():
    for _name in _names.split():
        _intrinsic(f"atomic.{_name}")(_atomic(_name, _kinds))
_intrinsic("atomic.cas")(lambda out, array, idx, old, val: _update(out, "cas", "iu", array, idx, old, val))
_intrinsic("atomic.compare_and_swap")(lambda out, array, old, val: _update(out, "cas", "iu", array, ZERO, old, val))
