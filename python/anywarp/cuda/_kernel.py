"""What `jit` makes of a function."""

import functools
import inspect
from collections.abc import Callable, Sequence
from dataclasses import replace
from types import FunctionType
from typing import Any, NoReturn

import numpy as np

from anywarp import _copies, _core
from anywarp._core import Array, Device, Stream
from anywarp.cuda._errors import CudaAPIError
from anywarp.cuda._source import Source
from anywarp.cuda.translate import program
from anywarp.cuda.translate.values import (
    INT32,
    INT64,
    NONE,
    SMALL,
    Group,
    Refusal,
    Scalar,
    Value,
    constant,
    fits,
    map_leaves,
)
from anywarp.cuda.types import ArrayType, Signature, as_signature, void

THREADS = 256
"""In a block, where the user does not choose."""
_DEEPEST_TUPLE = 16
# These tune Numba's compiler. Here a kernel is always optimised, inlined, cached, and knows its lines.
_ALWAYS_SO = ("inline", "forceinline", "opt", "lineinfo", "cache", "lto")


def _kind(value: object, depth: int = 0) -> Value:
    if isinstance(value, Array):
        return program.array_kind(
            value.dtype, value.ndim, _core._layout(value), max(value.shape, default=0) <= SMALL[1]
        )
    if isinstance(value, np.ndarray):
        flipped = value.flags.f_contiguous and not value.flags.c_contiguous
        return program.array_kind(
            value.dtype, value.ndim, "F" if flipped else "C", max(value.shape, default=0) <= SMALL[1]
        )
    if isinstance(value, tuple) and depth < _DEEPEST_TUPLE:
        return Group(tuple(_kind(part, depth + 1) for part in value), getattr(value, "_fields", ()))
    if isinstance(value, int | float | complex | np.number | np.bool_):
        given = constant(value)
        return Scalar(
            "", given.dtype, known=SMALL if given.dtype in {INT32, INT64} and fits(given.known, SMALL) else None
        )
    if value is None:
        return NONE
    raise Refusal(f"a kernel takes arrays, numbers, tuples of those and None, and not a {type(value).__name__}")


def _declared_kinds(signature: Signature) -> list[Value]:
    return [
        program.array_kind(x.dtype.dtype, x.ndim, x.layout) if isinstance(x, ArrayType) else Scalar("", x.dtype)
        for x in signature.args
    ]


class Kernel(_core._Dispatcher):  # type: ignore[misc]
    """A kernel or a device function. It is translated for each set of argument types: ``kernel[grid, block](...)``."""

    def __init__(self, function: FunctionType, signatures: Sequence[Signature], **options: Any) -> None:
        """Take what `jit` takes. With signatures, translate now."""
        source = Source(function)
        super().__init__(source.name)
        functools.update_wrapper(self, function)
        self.py_func, self._function = function, program.Function(source, tuple(signatures))
        self._is_device, self._checks_bounds = options.pop("device", False), options.pop("debug", False)
        self._checks_bounds |= bool(options.pop("boundscheck", False))
        self._flags = ["--use_fast_math"] * bool(options.pop("fastmath", False))
        self._flags += [f"-maxrregcount={int(most)}"] if (most := options.pop("max_registers", None)) else []
        if unknown := set(options) - set(_ALWAYS_SO):
            raise TypeError(f"anywarp lacks the option {', '.join(sorted(unknown))} of cuda.jit")
        self._translations: dict[tuple[Value, ...], program.Translation] = {}
        self._frozen: dict[Value | None, dict[str, Any]] = {}
        source.frozen = {} if signatures else None
        for signature in () if self._is_device else signatures:
            if signature.return_type not in {None, void}:
                raise TypeError(f"{source.name}: a kernel returns nothing, and is declared as {signature}")
            self._translate(_declared_kinds(signature))

    def _translate(self, kinds: Sequence[Value]) -> program.Translation:
        source = self._function.source
        if self._is_device:
            raise TypeError(f"{source.name} is a device function, which only a kernel can call")

        def no_default(_: object) -> NoReturn:
            raise TypeError(f"{source.name}: a launch must give every argument, as defaults are not used")

        try:
            bound = program.bind(source, kinds, {}, no_default)
            key = tuple(program.choose_signature(self._function, bound)[1])
        except Refusal as refusal:
            raise TypeError(str(refusal)) from None
        if key not in self._translations:
            # Versions that differ only in the size of their numbers are one to the user, and see the same globals.
            types = None if self._function.signatures else map_leaves(Group(key), lambda _, x: replace(x, known=None))
            source.frozen = dict(self._frozen.get(types, {}))
            self._translations[key] = program.translate(self._function, key, self._checks_bounds)
            self._frozen[types] = source.frozen
        return self._translations[key]

    def _kinds(self, arguments: Sequence[object]) -> list[Value]:
        kinds = []
        for position, value in enumerate(arguments, 1):
            try:
                kinds.append(_kind(value))
            except Refusal as refusal:
                raise TypeError(f"{self._function.source.name}: argument {position}: {refusal}") from None
        return kinds

    def _specialize(self, device: Device, arguments: Sequence[object]) -> _core.Kernel:
        made = self._translate(self._kinds(arguments))
        module = _core._Module.compile(
            made.text, f"{made.name}.cu", [], [*self._flags, "-w"], {}, device, made.quoted, _core._Dialect.portable
        )
        return _core._declare_kernel(module, made.name, made.parameters)

    def _launch_with_copies(self, launch: Callable[..., None], stream: Stream | None, arguments: Sequence[Any]) -> None:
        """Launch with arguments of which some are another library's, or the host's."""
        copies: dict[int, tuple[Any, Array]] = {}
        device = next((x.device for x in (*arguments, stream) if isinstance(x, Array | Stream)), None) or Device()

        def on_device(value: Any, depth: int = 0) -> Any:
            if isinstance(value, np.ndarray) and id(value) not in copies:
                copies[id(value)] = value, _copies.upload(value)
            if isinstance(value, tuple) and depth < _DEEPEST_TUPLE:
                return getattr(value, "_make", tuple)(on_device(part, depth + 1) for part in value)
            if isinstance(value, np.ndarray | Array):
                return value if isinstance(value, Array) else copies[id(value)][1]
            if hasattr(value, "__cuda_array_interface__"):
                return _core.asarray(value)
            return _core.from_dlpack(value) if hasattr(value, "__dlpack__") else value

        with stream or device:
            given = [on_device(value) for value in arguments]
            written = self._written(given)
            results = [(host, x) for host, x in copies.values() if id(x) in written]
            self._check_results(results, [host for host, _ in copies.values()])
            launch(*given)
            for host, x in results:
                _copies.read(x, host)
            if copies and not results:
                _core.current_stream().synchronize()

    def _written(self, arguments: Sequence[Any]) -> set[int]:
        """Return the identity of each array that the kernel may store to."""

        def arrays(value: Any) -> list[Array]:
            return (
                [x for part in value for x in arrays(part)]
                if isinstance(value, tuple)
                else [value] * isinstance(value, Array)
            )

        stores = [written for *_, pointer, written in self._translate(self._kinds(arguments)).parameters if pointer]
        return {id(x) for x, written in zip(arrays(tuple(arguments)), stores, strict=True) if written}

    def _check_results(self, results: Sequence[tuple[Any, Array]], hosts: Sequence[Any]) -> None:
        name = self._function.source.name
        for host, _ in results:
            if not host.flags.writeable:
                raise ValueError(f"{name}: it stores to a NumPy array that is read-only; pass a copy")
            if any(other is not host and np.shares_memory(host, other) for other in hosts):
                raise ValueError(
                    f"{name}: two NumPy arguments overlap, and each is copied apart; pass views of one device array"
                )

    def _refuse_launch(self, message: str) -> NoReturn:
        raise CudaAPIError(f"CUDA_ERROR_INVALID_VALUE: {message}")

    def __call__(self, *_: object, **__: object) -> NoReturn:
        """Refuse, with what to write instead."""
        name = self._function.source.name
        if self._is_device:
            raise TypeError(f"{name} is a device function, which only a kernel can call; {name}.py_func is the Python")
        raise ValueError(f"{name}: a launch needs a grid and a block, as in {name}[blocks, threads](...)")

    def __getattr__(self, name: str) -> NoReturn:
        """Refuse the rest of Numba's interface."""
        hint = "; cuda_source() gives what the kernel was translated to" * name.startswith("inspect")
        raise AttributeError(f"anywarp lacks a kernel's {name}{hint}")

    def __repr__(self) -> str:
        """Show its name and parameters."""
        kind = "device function" if self._is_device else "kernel"
        return f"<{kind} {self._function.source.name}{inspect.signature(self.py_func)}>"

    def forall(self, ntasks: int, tpb: int = 0, stream: Stream | int = 0, sharedmem: int = 0) -> Callable[..., None]:
        """Return a launch with at least `ntasks` threads along x, in blocks of `tpb`."""
        if ntasks < 0:
            raise ValueError(f"forall: cannot run {ntasks} tasks")
        threads = tpb or THREADS
        return self[-(-ntasks // threads), threads, stream, sharedmem] if ntasks else lambda *_: None

    def cuda_source(self, *arguments: object) -> str:
        """Return the CUDA C++ for such arguments or, with none, for all that it has been compiled for."""
        if arguments or not inspect.signature(self.py_func).parameters:
            return self._translate(self._kinds(arguments)).shown
        if not self._translations:
            raise ValueError("the C++ depends on the arguments' types; launch the kernel first, or pass them here")
        return "\n".join(made.shown for made in self._translations.values())

    def inspect_types(self, file: Any = None) -> None:
        """Print `cuda_source`, which has each variable's type."""
        print(self.cuda_source(), file=file)


def jit(func_or_sig: Any = None, **options: Any) -> Any:
    """Make a function a kernel or, with ``device=True``, one for kernels to call.

    It may be given a signature, or a list of them. `debug` or `boundscheck` tests each index against its axis, and
    `fastmath` and `max_registers` go to the GPU's compiler.
    """
    function = getattr(func_or_sig, "py_func", func_or_sig)
    if isinstance(function, FunctionType):
        return Kernel(function, (), **options)
    given = func_or_sig if isinstance(func_or_sig, list) else [] if func_or_sig is None else [func_or_sig]
    signatures = [as_signature(one) for one in given]
    return lambda function: Kernel(function, signatures, **options)
