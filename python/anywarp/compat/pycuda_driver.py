"""PyCUDA's driver, compiler and contexts."""

import enum
import math
import operator
import time
from collections.abc import Callable, Sequence
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import DTypeLike, NDArray

import anywarp as aw
from anywarp import _attributes, _copies, _core
from anywarp._core import Array
from anywarp._flavours import in_order
from anywarp._timing import _milliseconds, _say_if_cpu
from anywarp.compat import _raw


class Error(Exception):
    pass


class LogicError(Error):
    pass


class _Named(enum.IntEnum):
    def __str__(self) -> str:
        return self.name


device_attribute: Any = _Named("device_attribute", list(_attributes.driver_attributes(aw.Device())))  # type: ignore[call-arg, arg-type]
limit: Any = _Named("limit", "STACK_SIZE PRINTF_FIFO_SIZE MALLOC_HEAP_SIZE DEV_RUNTIME_SYNC_DEPTH")  # type: ignore[call-arg, arg-type]


class Device:
    def __init__(self, number: int) -> None:
        with _raw.raising(ValueError, LogicError, "cuDeviceGet failed: "):
            self._own = _attributes.device_numbered(number)

    @staticmethod
    def count() -> int:
        return len(_attributes.numbered_devices())

    def name(self) -> str:
        return str(self._own.name)

    def compute_capability(self) -> tuple[int, int]:
        return _attributes.compute_capability(self._own)

    def total_memory(self) -> int:
        return int(self._own.total_bytes)

    def get_attributes(self) -> dict[Any, int]:
        return {device_attribute[name]: value for name, value in _attributes.driver_attributes(self._own).items()}

    def get_attribute(self, attribute: Any) -> int:
        return self.get_attributes()[attribute]

    def make_context(self, flags: int = 0) -> "Context":
        (context := self.retain_primary_context()).push()
        return context

    def retain_primary_context(self) -> "Context":
        return Context(self._own)

    def __getattr__(self, name: str) -> int:
        if name.upper() not in device_attribute.__members__:
            raise AttributeError(f"anywarp lacks pycuda.driver.Device.{name}")
        return self.get_attribute(device_attribute[name.upper()])


class Context:
    """A device has one, which is always there."""

    _pushed: list[_core.Device] = []  # noqa: RUF012

    def __init__(self, device: _core.Device) -> None:
        self._own = device

    def push(self) -> None:
        self._pushed.append(aw.Device())
        self._own.use()

    @classmethod
    def pop(cls) -> None:
        aw.Device().synchronize()
        (cls._pushed.pop() if cls._pushed else aw.Device()).use()

    def detach(self) -> None:
        self._own.release_memory()

    @staticmethod
    def synchronize() -> None:
        aw.Device().synchronize()

    @staticmethod
    def get_device() -> Device:
        return Device(_attributes.number_of(aw.Device()))

    @staticmethod
    def get_current() -> "Context":
        return Context(aw.Device())

    def set_limit(self, which: Any, value: int) -> None:
        # CUDA 12 dropped the last limit. A GPU's printf buffer stays at its usual size, and the CPU's has none.
        if which not in {limit.PRINTF_FIFO_SIZE, limit.DEV_RUNTIME_SYNC_DEPTH}:
            raise NotImplementedError(f"anywarp lacks a way to set the limit {which} from Python")


class Stream(_core.Stream):  # type: ignore[misc]
    def __init__(self, flags: int = 0) -> None:
        super().__init__()

    wait_for_event = _core.Stream.wait_event

    def is_done(self) -> bool:
        return bool(self.record().done)


class Event(_core.Event):  # type: ignore[misc]
    def __init__(self, flags: int = 0) -> None:
        super().__init__()

    def record(self, stream: Stream | None = None) -> "Event":
        super().record(stream)
        return self

    def synchronize(self) -> "Event":
        super().synchronize()
        return self

    def query(self) -> bool:
        return bool(self.done)

    def time_till(self, end: "Event") -> float:
        return _milliseconds(self, end)

    def time_since(self, start: "Event") -> float:
        return _milliseconds(start, self)


class DeviceAllocation:
    """Memory on the device, which stands for its address."""

    def __init__(self, memory: Array) -> None:
        self._memory: Array | None = memory

    def __index__(self) -> int:
        if self._memory is None:
            raise LogicError("this memory has been freed")
        return int(_core._address(self._memory))

    def free(self) -> None:
        self._memory = None


def mem_alloc(size: int) -> DeviceAllocation:
    if size <= 0:
        raise LogicError(f"cuMemAlloc failed: CUDA_ERROR_INVALID_VALUE: the size is {size}")
    return DeviceAllocation(aw.empty(size, np.uint8))


def device_bytes(pointer: SupportsIndex | Array, count: int) -> Array:
    """Return `count` bytes from an address."""
    address = _core._address(pointer) if isinstance(pointer, Array) else operator.index(pointer)
    found = _core._bytes_at(address) if count else aw.empty(0, np.uint8)
    if found is None or not 0 <= count <= found.size:
        rest = "no allocation" if found is None else f"only {found.size} bytes"
        raise LogicError(
            f"CUDA_ERROR_INVALID_VALUE: {count} bytes are asked for at {address:#x}, where there is {rest}"
        )
    return found[:count]


def _host_bytes(buffer: Any) -> NDArray[np.uint8]:
    if not isinstance(buffer, np.ndarray | np.generic):
        return np.frombuffer(buffer, np.uint8)
    if not (buffer.flags.c_contiguous or buffer.flags.f_contiguous):
        raise ValueError("the NumPy array is not contiguous; pass a copy")
    return np.ravel(buffer, "A").view(np.uint8)


def memcpy_htod(dest: Any, src: Any, stream: Stream | None = None) -> None:
    host = _host_bytes(src)
    _copies.write(device_bytes(dest, host.size), host, stream)


def memcpy_dtoh(dest: Any, src: Any, stream: Stream | None = None) -> None:
    host = _host_bytes(dest)
    _copies.read(device_bytes(src, host.size), host, stream)


def memcpy_dtod(dest: Any, src: Any, size: int, stream: Stream | None = None) -> None:
    with _copies.on(stream):
        device_bytes(dest, size)[...] = device_bytes(src, size)


def _memset(dtype: DTypeLike) -> Callable[..., None]:
    def memset(dest: Any, data: int, count: int, stream: Stream | None = None) -> None:
        with _copies.on(stream):
            device_bytes(dest, count * np.dtype(dtype).itemsize).view(dtype)[...] = data

    return memset


def mem_alloc_like(ary: Any) -> DeviceAllocation:
    return mem_alloc(ary.nbytes)


def to_device(buffer: Any) -> DeviceAllocation:
    memcpy_htod(made := mem_alloc(_host_bytes(buffer).size), buffer)
    return made


def from_device(devptr: Any, shape: Any, dtype: DTypeLike, order: Any = "C") -> NDArray[Any]:
    memcpy_dtoh(made := np.empty(shape, dtype, order), devptr)
    return made


def from_device_like(devptr: Any, other_ary: Any) -> NDArray[Any]:
    made: NDArray[Any] = np.empty_like(other_ary)
    memcpy_dtoh(made, devptr)
    return made


def pagelocked_empty(shape: Any, dtype: DTypeLike, order: str = "C", mem_flags: int = 0) -> Any:
    if mem_flags:
        raise NotImplementedError("anywarp lacks the flags of page-locked memory")
    return in_order(aw.pinned_empty, shape, order, dtype)


def pagelocked_zeros(*arguments: Any, **options: Any) -> Any:
    (made := pagelocked_empty(*arguments, **options)).fill(0)
    return made


class InOut:
    """A NumPy array that a launch copies to the device and back."""

    copies_in = copies_out = True

    def __init__(self, array: Any) -> None:
        self.array = array

    def _on_device(self, stream: Stream | None) -> Array:
        host = _host_bytes(self.array)
        made = aw.empty(host.size, np.uint8)
        if self.copies_in:
            _copies.write(made, host, stream)
        # With its type, the launch can tell a float64 array from a float*.
        typed = isinstance(self.array, np.ndarray) and self.array.dtype.kind in "iufc" and self.array.dtype.isnative
        return made.view(self.array.dtype) if typed else made


class In(InOut):
    copies_out = False


class Out(InOut):
    copies_in = False


def as_argument(value: Any, kind: str) -> Any:
    """Return what our launches take, for what PyCUDA's take for a parameter of that C++ type."""
    if isinstance(value, np.ndarray) and kind.endswith("*"):
        _raw.refuse_host_arrays([value], "wrap it in In, Out or InOut, or copy it to the device")
    if isinstance(value, np.ndarray):
        return value.tobytes()
    return operator.index(value) if isinstance(value, DeviceAllocation) else value


class Function:
    def __init__(self, own: _core.Kernel) -> None:
        self._own, self._kinds = own, own.parameters
        self.num_regs, self.max_threads_per_block = own.registers or 0, own.max_threads_per_block
        self.shared_size_bytes, self.local_size_bytes = own.shared_bytes, own.local_bytes

    def __call__(
        self,
        *args: Any,
        block: Any = None,
        grid: Any = (1, 1),
        stream: Stream | None = None,
        shared: int = 0,
        time_kernel: bool = False,
        texrefs: Sequence[Any] = (),
    ) -> float | None:
        if block is None:
            raise ValueError(f"{self._own.name}: must specify block size")
        if texrefs:
            raise NotImplementedError("anywarp lacks texture references")
        kinds = (*self._kinds, *[""] * len(args))
        values = [
            x._on_device(stream) if isinstance(x, InOut) else as_argument(x, kind)
            for x, kind in zip(args, kinds, strict=False)
        ]
        start = aw.synchronize() or time.perf_counter() if time_kernel else None
        try:
            self._own[grid, block, stream, shared](*values)
        except aw.LaunchError as error:
            raise LogicError(f"cuLaunchKernel failed: invalid argument (CUDA_ERROR_INVALID_VALUE): {error}") from None
        seconds = None if start is None else aw.synchronize() or time.perf_counter() - start
        for given, x in zip(args, values, strict=True):
            if isinstance(given, InOut) and given.copies_out:
                _copies.read(x.view(np.uint8), _host_bytes(given.array), stream)
        if time_kernel:
            _say_if_cpu(self._own.device)
        return seconds

    def prepare(self, arg_types: Any, texrefs: Sequence[Any] = ()) -> "Function":
        """Check the number of arguments. Their types are known from the kernel itself."""
        count = len(arg_types) if not isinstance(arg_types, str) else sum(map(str.isalpha, arg_types.replace("x", "")))
        if count != len(self._kinds) and not (isinstance(arg_types, str) and any(map(str.isdigit, arg_types))):
            raise TypeError(f"{self._own!r} takes {len(self._kinds)} arguments, and is prepared for {count}")
        return self

    def prepared_call(self, grid: Any, block: Any, *args: Any, shared_size: int = 0) -> None:
        self(*args, grid=grid, block=block, shared=shared_size)

    def prepared_async_call(
        self, grid: Any, block: Any, stream: Stream | None, *args: Any, shared_size: int = 0
    ) -> None:
        self(*args, grid=grid, block=block, stream=stream, shared=shared_size)

    def prepared_timed_call(self, grid: Any, block: Any, *args: Any, shared_size: int = 0) -> Callable[[], float]:
        start = Event().record()
        self.prepared_call(grid, block, *args, shared_size=shared_size)
        end = Event().record()
        return lambda: _milliseconds(start, end) / 1e3

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"anywarp lacks pycuda.driver.Function.{name}")


class SourceModule:
    _flags: tuple[str, ...] = ()

    def __init__(
        self,
        source: Any,
        nvcc: str = "nvcc",
        options: Sequence[str] | None = None,
        keep: bool = False,
        no_extern_c: bool = False,
        arch: str | None = None,
        code: str | None = None,
        cache_dir: Any = None,
        include_dirs: Sequence[str] | None = None,
    ) -> None:
        folders = ["-I" + folder.replace(",", "\\,") for folder in include_dirs or ()]
        self._source = _raw.Source(str(source), [*self._flags, *(options or ()), *folders])
        self._source.module()

    def get_function(self, name: str) -> Function:
        with _raw.raising(ValueError, LogicError, "cuModuleGetFunction failed: "):
            return Function(self._source.kernel(name))

    def get_global(self, name: str) -> tuple[int, int]:
        with _raw.raising(ValueError, LogicError, "cuModuleGetGlobal failed: "):
            variable = self._source.variable(name)
        return _core._address(variable), variable.size

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"anywarp lacks pycuda.compiler.SourceModule.{name}")


class DynamicSourceModule(SourceModule):
    _flags = ("-rdc=true",)


def mem_get_info() -> tuple[int, int]:
    device = aw.Device()
    # The CPU device's memory is the host's, and a script that takes all that is free must leave the host its share.
    share = 0.5 if device.id == "cpu" else 1
    return math.floor(share * device.free_bytes), device.total_bytes


_AUTOINIT = {"device": Context.get_device(), "context": Context.get_current()}
MODULES: dict[str, dict[str, Any]] = {
    "pycuda": {"VERSION": (2025, 1), "VERSION_TEXT": "2025.1+anywarp"},
    "pycuda.autoinit": _AUTOINIT,
    "pycuda.autoprimaryctx": _AUTOINIT,
    "pycuda.compiler": {"SourceModule": SourceModule, "DynamicSourceModule": DynamicSourceModule},
    "pycuda.driver": {
        **{
            x.__name__: x
            for x in (
                Context, Device, DeviceAllocation, Error, Event, Function, In, InOut, LogicError, Out, Stream,
                device_attribute,
                from_device, from_device_like, limit, mem_alloc, mem_alloc_like, mem_get_info, pagelocked_empty,
                pagelocked_zeros, to_device,
            )
        },
        **{x.__name__ + end: x for x in (memcpy_htod, memcpy_dtoh, memcpy_dtod) for end in ("", "_async")},
        **{f"memset_d{bits}{end}": _memset(f"uint{bits}") for bits in (8, 16, 32) for end in ("", "_async")},
        "pagelocked_empty_like": lambda array: pagelocked_empty(array.shape, array.dtype),
        "pagelocked_zeros_like": lambda array: pagelocked_zeros(array.shape, array.dtype),
        "CompileError": aw.CompileError,
        "LaunchError": aw.KernelError,
        "MemoryError": aw.OutOfMemoryError,
        "get_version": lambda: (13, 0, 0),
        "init": lambda flags=0: aw.Device() and None,
    },
    "pycuda.tools": {
        "dtype_to_ctype": lambda dtype: _raw.c_type(dtype).replace("anywarp", "pycuda"),
        "make_default_context": lambda: Context.get_device().make_context(),
    },
}  # fmt: skip
