"""`vectorize` and `guvectorize`: a function of elements, or of small arrays, as one of whole arrays."""

import functools
import linecache
import math
import re
from collections.abc import Callable, Sequence
from types import FunctionType
from typing import Any

import numpy as np

from anywarp import _copies, _core
from anywarp._core import Array, Stream
from anywarp.cuda._kernel import Kernel, jit
from anywarp.cuda._memory import DeviceNDArray, is_cuda_array
from anywarp.cuda._reduce import Reduce
from anywarp.cuda._source import Source
from anywarp.cuda.translate import program
from anywarp.cuda.translate.intrinsics import ROOT
from anywarp.cuda.translate.values import DType
from anywarp.cuda.types import ArrayType, Signature, Type, as_signature


def _dtype(declared: Type) -> DType:
    return declared.dtype.dtype if isinstance(declared, ArrayType) else declared.dtype


def _takes(dtype: DType, value: Any) -> bool:
    """Python's numbers have no width of their own, as in NumPy."""
    return bool(np.can_cast(value.dtype, dtype) if hasattr(value, "dtype") else np.result_type(value, dtype) == dtype)


class _Ufunc:
    """Its `_function` is what kernels call."""

    def __init__(self, function: FunctionType, signatures: Sequence[Signature], outputs: int) -> None:
        self._function = program.Function(Source(getattr(function, "py_func", function)), tuple(signatures))
        self.__name__, self.__doc__ = self._function.source.name, self._function.source.function.__doc__
        self._name, count = self._function.source.name, self._function.source.function.__code__.co_argcount
        if any(len(one.args) != count for one in signatures):
            raise TypeError(f"{self._name} has {count} parameters, and not every signature has as many")
        self.nin, self.nout = count - outputs, outputs or 1
        names = ", ".join(f"x{i}" for i in range(count))
        call = f"function({', '.join(f'x{i}[i]' for i in range(count))})"
        text = (
            f"def {(name := self._name.replace('lambda', 'function') + '_each')}(count, {names}, out):\n"
            f"    i = grid(1)\n    if i < count:\n        {'' if outputs else 'out[i] = '}{call}\n"
        )
        file = f"<{name} of {count}{'+' * outputs}>"
        linecache.cache[file] = (len(text), None, text.splitlines(True), file)
        exec(compile(text, file, "exec"), scope := {"function": self, "grid": ROOT.grid})
        self._kernel: Kernel = jit(scope[name])

    def _inputs(self, given: Sequence[Any]) -> tuple[Signature | None, list[Array]]:
        """Return the first signature that holds the inputs, and those on the device, as its types."""
        values = [
            x if np.isscalar(x) else Array(_core.asarray(x)) if is_cuda_array(x) else np.asarray(x) for x in given
        ]
        signatures = self._function.signatures
        chosen = next((one for one in signatures if all(map(_takes, map(_dtype, one.args), values))), None)
        if signatures and not chosen:
            got = ", ".join(str(getattr(x, "dtype", type(x).__name__)) for x in values)
            raise TypeError(f"{self._name} is declared as {' or '.join(map(repr, signatures))}, and got {got}")
        device = next((x.device for x in values if isinstance(x, Array)), None)
        return chosen, [
            _core.asarray(x, chosen and _dtype(chosen.args[i]), device=device) for i, x in enumerate(values)
        ]

    def _output(self, given: Any, shape: tuple[int, ...], dtype: DType, like: Array) -> Array:
        """Return a contiguous array for the kernel to write, which starts as `given`."""
        if given is None:
            return _core.zeros(shape, dtype, like.device)
        if given.shape != shape or not np.can_cast(dtype, given.dtype, "same_kind"):
            raise ValueError(
                f"{self._name}: the result is {dtype} of {shape}, and the output {given.dtype} of {given.shape}"
            )
        return _core.ascontiguousarray(Array(_core.asarray(given, device=like.device)), dtype)

    @staticmethod
    def _deliver(result: Array, given: Any, inputs: Sequence[Any]) -> Any:
        if given is None:
            return DeviceNDArray.of(result) if any(map(is_cuda_array, inputs)) else result.get()[()]
        if is_cuda_array(given):
            Array(_core.asarray(given))[...] = result
        else:
            _copies.read(result.astype(given.dtype, copy=False), given)
        return given


class Vectorized(_Ufunc):
    """A function of numbers that takes arrays, and broadcasts them. Host arrays give a host array."""

    def __init__(self, function: FunctionType, signatures: Sequence[Signature]) -> None:
        """Take the function."""
        super().__init__(function, signatures, 0)
        self._result_type = functools.cache(lambda *dtypes: program.result_type(self._function, dtypes))
        self.reduce = functools.partial(Reduce(self), init=None)

    def __call__(self, *arguments: Any, out: Any = None, stream: Stream | int = 0) -> Any:
        """Apply it to each element."""
        if len(arguments) == self.nin + 1 and out is None:
            *inputs, out = arguments
        elif len(inputs := list(arguments)) != self.nin:
            raise TypeError(f"{self._name} takes {self.nin} arguments, and got {len(arguments)}")
        with _copies.on(stream):
            signature, values = self._inputs(inputs)
            declared = signature and signature.return_type
            dtype = _dtype(declared) if declared else self._result_type(*(x.dtype for x in values))
            shape = np.broadcast_shapes(*(x.shape for x in values))
            result = (
                _core.empty(shape, dtype, values[0].device)
                if out is None
                else self._output(out, shape, dtype, values[0])
            )
            flat = [_core.broadcast_to(x, shape).reshape(-1) for x in values]
            self._kernel.forall(result.size)(result.size, *flat, result.reshape(-1))
            return self._deliver(result, out, inputs)


class Generalized(_Ufunc):
    """A function of small arrays that takes stacks of them. Each thread does one."""

    def __init__(self, function: FunctionType, signatures: Sequence[Signature], layout: str) -> None:
        """Take the function, and the axes of its arguments: ``"(m,n),(n)->(m)"``."""
        sides = r"\([\w,]*\)(,\([\w,]*\))*"
        if not re.fullmatch(f"{sides}->{sides}", text := layout.replace(" ", "")) or not signatures:
            raise ValueError(f"guvectorize: needs signatures, and a layout like '(m,n),(n)->(m)', and got {layout!r}")
        self._axes = [re.findall(r"\w+", one) for one in re.findall(r"\((.*?)\)", text)]
        super().__init__(function, signatures, text.partition("->")[2].count("("))
        known = {name for axes in self._axes[: self.nin] for name in axes}
        if len(self._axes) != self.nin + self.nout or not all(known >= set(axes) for axes in self._axes):
            raise ValueError(
                f"{self._name}: the layout {layout!r} must suit its parameters, and size outputs by inputs"
            )

    def __call__(self, *arguments: Any, out: Any = None, stream: Stream | int = 0) -> Any:
        """Apply it to each of the stack. Outputs that are not given are made."""
        outs = list(
            arguments[self.nin :] or (out if isinstance(out, tuple) else [out] * (self.nout if out is None else 1))
        )
        if len(arguments) < self.nin or len(outs) != self.nout:
            raise TypeError(
                f"{self._name} takes {self.nin} inputs and {self.nout} outputs, and got {len(arguments)} arguments"
            )
        with _copies.on(stream):
            signature, values = self._inputs(arguments[: self.nin])
            assert signature
            sizes: dict[str, int] = {}
            for x, axes in zip(values, self._axes, strict=False):
                core = zip(axes, x.shape[x.ndim - len(axes) :], strict=False)
                if x.ndim < len(axes) or any(sizes.setdefault(name, n) != n for name, n in core):
                    raise ValueError(f"{self._name}: the shapes {[x.shape for x in values]} do not suit its layout")
            stack = np.broadcast_shapes(
                *(x.shape[: x.ndim - len(axes)] for x, axes in zip(values, self._axes, strict=False))
            )
            cores = [tuple(sizes[name] for name in axes) for axes in self._axes]
            values = [_core.broadcast_to(x, stack + core) for x, core in zip(values, cores, strict=False)]
            results = [
                self._output(given, stack + core, _dtype(declared), values[0])
                for given, core, declared in zip(outs, cores[self.nin :], signature.args[self.nin :], strict=True)
            ]
            count = math.prod(stack)
            flat = [
                x.reshape((count, *(core or (1,) * isinstance(declared, ArrayType))))
                for x, core, declared in zip(values + results, cores, signature.args, strict=True)
            ]
            self._kernel.forall(count)(count, *flat, None)
            made = [self._deliver(result, given, arguments) for result, given in zip(results, outs, strict=True)]
        return made[0] if self.nout == 1 else tuple(made)


def _signatures(given: Any, target: str, options: dict[str, Any]) -> list[Signature]:
    if target != "cuda":
        raise NotImplementedError(f"anywarp lacks the target {target!r}; the real Numba serves it")
    if unknown := set(options) - {"nopython", "cache", "fastmath", "identity"}:
        raise TypeError(f"anywarp lacks the option {', '.join(sorted(unknown))}")
    several = isinstance(given, list) or (
        isinstance(given, tuple) and not any(isinstance(x, Type) or hasattr(x, "bitwidth") for x in given)
    )
    return [as_signature(one) for one in (given if several else [given])]


def vectorize(ftylist_or_function: Any = (), *, target: str = "cuda", **options: Any) -> Any:
    """Make a function of numbers one of arrays. Without signatures, it is compiled for the types that it is given."""
    if isinstance(ftylist_or_function, FunctionType):
        return Vectorized(ftylist_or_function, _signatures([], target, options))
    signatures = _signatures(ftylist_or_function, target, options)
    return lambda function: Vectorized(function, signatures)


def guvectorize(
    ftylist: Any, signature: str, *, target: str = "cuda", **options: Any
) -> Callable[[FunctionType], Generalized]:
    """Make a function of small arrays, which stores into its last arguments, one of stacks of them."""
    signatures = _signatures(ftylist, target, options)
    return lambda function: Generalized(function, signatures, signature)
