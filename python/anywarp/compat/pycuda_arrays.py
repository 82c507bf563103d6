"""PyCUDA's arrays, their functions, and its elementwise and reducing kernels."""

import builtins
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

import anywarp as aw
from anywarp import _copies, _core
from anywarp._core import Array
from anywarp._flavours import OPERATORS, VIEWS, Flags, Flavour, in_order
from anywarp.compat import _raw
from anywarp.compat.pycuda_driver import DeviceAllocation, as_argument, device_bytes


def _refuse_host_arrays(*values: Any) -> None:
    _raw.refuse_host_arrays(values, "copy it with gpuarray.to_gpu")


class GPUArray(Flavour):
    """An `anywarp.Array` that behaves as PyCUDA's."""

    def __init__(
        self, shape: Any, dtype: DTypeLike = np.float64, allocator: Any = None, *, gpudata: Any = None, order: str = "C"
    ) -> None:
        def over(shape: Any, dtype: DTypeLike) -> Array:
            return device_bytes(gpudata, int(np.prod(shape)) * np.dtype(dtype).itemsize).view(dtype).reshape(shape)

        super().__init__(in_order(aw.empty if gpudata is None else over, shape, order, dtype))

    @property
    def gpudata(self) -> DeviceAllocation:
        return DeviceAllocation(Array(self))

    @property
    def ptr(self) -> int:
        return int(self.gpudata)

    flags = property(Flags)
    mem_size = Array.size

    def get(self, ary: NDArray[Any] | None = None, pagelocked: bool = False) -> NDArray[Any]:
        return _copies.read(self, aw.pinned_empty(self.shape, self.dtype) if pagelocked and ary is None else ary)

    def get_async(self, stream: Any = None, ary: NDArray[Any] | None = None) -> NDArray[Any]:
        return _copies.read(self, ary, stream)

    def set(self, ary: Any, stream: Any = None) -> None:
        if isinstance(ary, Array):
            with _copies.on(stream):
                self[...] = ary.reshape(self.shape)
        else:
            _copies.write(self, np.reshape(ary, self.shape), stream)

    set_async = set

    def fill(self, value: Any, stream: Any = None) -> "GPUArray":
        with _copies.on(stream):
            self[...] = value
        return self

    def mul_add(self, selffac: Any, other: Array, otherfac: Any) -> Any:
        return selffac * self + otherfac * other

    def __repr__(self) -> str:
        return repr(self.get())

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"anywarp lacks pycuda.gpuarray.GPUArray.{name}" if name[0] != "_" else name)


GPUArray.inherit(OPERATORS, _refuse_host_arrays)
GPUArray.inherit([*VIEWS, "astype", "copy", "conj", "real", "imag", "flatten", "any", "all"])
GPUArray.__hash__ = None  # type: ignore[assignment]


def _adapt(function: Callable[..., Any], takes_host: bool = False) -> Callable[..., Any]:
    """Return `function` with PyCUDA's options. Every allocator is the pool."""
    adapted = GPUArray.returned_by(function)

    def call(*arguments: Any, stream: Any = None, allocator: Any = None, **options: Any) -> Any:
        if not takes_host:
            _refuse_host_arrays(*arguments)
        with _copies.on(stream):
            return adapted(*arguments, **options)

    return call


def _creating(make: Callable[..., Array]) -> Callable[..., Any]:
    return _adapt(lambda shape, dtype=np.float64, order="C": in_order(make, shape, order, dtype))


def _arange(*arguments: Any, dtype: DTypeLike | None = None, **ends: Any) -> Array:
    *numbers, last = arguments or (None,)
    if isinstance(last, type | np.dtype):
        return aw.arange(*numbers, dtype=last, **ends)
    return aw.arange(*arguments, dtype=dtype, **ends)


class _Kernel:
    def __init__(self, arguments: str, name: str, preamble: str, options: Sequence[str] | None) -> None:
        self._parameters, self._generated = arguments, _raw.Generated(name, preamble, options)
        self._kinds = [re.sub(r"\w+\s*$", "", part).strip() for part in arguments.split(",")]

    def _arguments(self, given: Sequence[Any]) -> tuple[list[Any], Array]:
        """Return the arguments, and the first array, whose size is the loop's."""
        if len(given) != len(self._kinds):
            raise TypeError(f"{self._generated.name}: takes {len(self._kinds)} arguments, and got {len(given)}")
        values = [as_argument(x, kind) for x, kind in zip(given, self._kinds, strict=True)]
        arrays = [Array(x) for x in values if isinstance(x, Array)]
        if not arrays or any(_core._layout(x) == "A" for x in arrays):
            raise ValueError(f"{self._generated.name}: needs an array among its arguments, and all of them contiguous")
        return values, arrays[0]


class ElementwiseKernel(_Kernel):
    def __init__(
        self,
        arguments: str,
        operation: str,
        name: str = "kernel",
        keep: bool = False,
        options: Sequence[str] | None = None,
        preamble: str = "",
        loop_prep: str = "",
        after_loop: str = "",
    ) -> None:
        super().__init__(arguments, name, preamble, options)
        self._code = loop_prep, operation, after_loop

    def __call__(self, *args: Any, range: slice | None = None, slice: slice | None = None, stream: Any = None) -> None:
        values, first = self._arguments(args)
        chosen = builtins.range(range.start or 0, range.stop, range.step or 1) if range else builtins.range(first.size)
        chosen = chosen[slice] if slice else chosen
        before, body, after = self._code
        index = "_first + i * _step" if range or slice else "i"
        size = "_size" if re.search(r"\bn\b", self._parameters) else "n"
        self._generated.each(
            f"{self._parameters}, long long _first, long long _step, long long {size}",
            before,
            f"const long long _i = {index};\n{{ const long long i = _i;\n{body};\n}}",
            after,
            [*values, chosen.start, chosen.step, first.size],
            len(chosen),
            first.device,
            stream,
        )


class ReductionKernel(_Kernel):
    def __init__(
        self,
        dtype_out: DTypeLike,
        neutral: str,
        reduce_expr: str,
        map_expr: str | None = None,
        arguments: str | None = None,
        name: str = "reduce_kernel",
        keep: bool = False,
        options: Sequence[str] | None = None,
        preamble: str = "",
    ) -> None:
        self.dtype_out, kind = np.dtype(dtype_out), _raw.c_type(dtype_out)
        super().__init__(arguments or f"const {kind}* in", name, preamble, options)
        self._definitions = (
            f"typedef {kind} Reduced;\n#define AW_STORE *_out = a\n"
            + _raw.macro("AW_IDENTITY", neutral)
            + _raw.macro("AW_MAP", f"_value = Reduced({map_expr or 'in[i]'}\n)")
            + _raw.macro("AW_REDUCE", reduce_expr)
        )

    def __call__(self, *args: Any, stream: Any = None, allocator: Any = None, out: GPUArray | None = None) -> Any:
        values, first = self._arguments(args)
        out = GPUArray.of(aw.empty((), self.dtype_out, first.device)) if out is None else out
        parameters = f"{self._parameters}, {_raw.c_type(self.dtype_out)}* _out"
        self._generated.reduce(parameters, self._definitions, [*values, out], 1, first.size, first.device, stream)
        return out


class XORWOWRandomNumberGenerator:
    """PyCUDA's names on our generator, whose numbers are not cuRAND's."""

    def __init__(self, seed_getter: Callable[[int], Any] | None = None, offset: int = 0) -> None:
        self._own = aw.random.Generator(
            seed_getter and int(aw.asnumpy(seed_getter(1)).item()) % (1 << 64) + (offset << 64)
        )
        self.gen_uniform, self.gen_normal = _adapt(self._uniform), _adapt(self._own.standard_normal)

    def _uniform(self, shape: Any, dtype: DTypeLike) -> Array:
        if np.dtype(dtype).kind == "f":
            return self._own.random(shape, dtype)
        return self._own.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)

    def fill_uniform(self, data: GPUArray, stream: Any = None) -> None:
        data.set(self.gen_uniform(data.shape, data.dtype, stream=stream), stream)

    def fill_normal(self, data: GPUArray, stream: Any = None) -> None:
        data.set(self.gen_normal(data.shape, data.dtype, stream=stream), stream)


def _rand(shape: Any, dtype: DTypeLike = np.float32, stream: Any = None) -> Any:
    """Draw with a seed from NumPy, as PyCUDA does, so that seeding NumPy repeats it."""
    seed = np.random.randint(1 << 31)
    return XORWOWRandomNumberGenerator(lambda _: seed).gen_uniform(shape, dtype, stream=stream)


_MATHS = "fabs ceil floor exp log log10 sqrt sin cos tan asin acos atan sinh cosh tanh fmod"
MODULES: dict[str, dict[str, Any]] = {
    "pycuda.gpuarray": {
        "GPUArray": GPUArray,
        **dict.fromkeys(("to_gpu", "to_gpu_async"), _adapt(_copies.upload, True)),
        **{name: _creating(getattr(aw, name)) for name in ("empty", "zeros", "ones")},
        **{f"{name}_like": _adapt(getattr(aw, f"{name}_like")) for name in ("empty", "zeros", "ones")},
        **{
            name: _adapt(getattr(aw, name))
            for name in (
                "all",
                "any",
                "concatenate",
                "logical_and",
                "logical_not",
                "logical_or",
                "max",
                "maximum",
                "min",
                "minimum",
                "reshape",
                "stack",
                "take",
                "transpose",
                "where",
            )
        },
        "arange": _adapt(_arange),
        "sum": _adapt(lambda a, dtype=None: aw.sum(a, None, dtype or a.dtype)),
        "dot": _adapt(lambda a, b, dtype=None: aw.sum(a.ravel() * b.ravel(), None, dtype or aw.result_type(a, b))),
        "if_positive": _adapt(
            lambda criterion, then_, else_, out=None: aw.copy(aw.where(criterion > 0, then_, else_), out=out)
        ),
    },
    "pycuda.cumath": {
        **{name: _adapt(getattr(aw, name)) for name in _MATHS.split()},
        "ldexp": _adapt(
            lambda significand, exponent: significand * aw.exp2(aw.trunc(exponent).astype(significand.dtype))
        ),
        "modf": _adapt(lambda arg: (arg - aw.trunc(arg), aw.trunc(arg))),
    },
    "pycuda.curandom": {
        "rand": _rand,
        "XORWOWRandomNumberGenerator": XORWOWRandomNumberGenerator,
        "MRG32k3aRandomNumberGenerator": XORWOWRandomNumberGenerator,
        "seed_getter_uniform": lambda n: GPUArray.of(aw.full(n, np.random.randint(1 << 31), np.int32)),
        "seed_getter_unique": lambda n: GPUArray.of(aw.asarray(np.random.randint(1 << 31, size=n, dtype=np.int32))),
    },
    "pycuda.elementwise": {"ElementwiseKernel": ElementwiseKernel},
    "pycuda.reduction": {"ReductionKernel": ReductionKernel},
}
