"""`cuda.core`."""

from collections.abc import Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

import anywarp as aw
from anywarp import _attributes, _core
from anywarp._timing import _milliseconds
from anywarp.compat import _raw
from anywarp.compat.cupy_cuda import MemoryPointer


class CUDAError(Exception):
    pass


class NVRTCError(CUDAError):
    pass


class _Lacking:
    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"anywarp lacks cuda.core.{type(self).__name__}.{name}")


class Event(_core.Event, _Lacking):  # type: ignore[misc]
    sync = _core.Event.synchronize
    is_done = _core.Event.done

    def __sub__(self, start: "Event") -> float:
        return _milliseconds(start, self)


class Stream(_core.Stream, _Lacking):  # type: ignore[misc]
    sync = close = _core.Stream.synchronize

    def record(self, event: Event | None = None, options: Any = None) -> Event:
        event = event or Event()
        event.record(self)
        return event

    def wait(self, event_or_stream: Any) -> None:
        self.wait_event(event_or_stream.record() if isinstance(event_or_stream, _core.Stream) else event_or_stream)

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self.handle


class Buffer(_Lacking):
    def __init__(self, size: int) -> None:
        self._bytes, self.size = aw.empty(size, np.uint8), size
        self.handle = _core._address(self._bytes)

    def close(self, stream: Stream | None = None) -> None:
        self._bytes, self.size, self.handle = None, 0, 0


class _ComputeCapability(NamedTuple):
    major: int
    minor: int


class Device(_Lacking):
    def __init__(self, device_id: int | None = None) -> None:
        self._own = _attributes.device_numbered(device_id)
        self.device_id, self.name = _attributes.number_of(self._own), self._own.name
        self.compute_capability = _ComputeCapability(*_attributes.compute_capability(self._own))
        self.arch = "{}{}".format(*self.compute_capability)
        self.set_current, self.sync = self._own.use, self._own.synchronize

    def __repr__(self) -> str:
        return f"<Device {self.device_id} ({self.name})>"

    @property
    def properties(self) -> SimpleNamespace:
        return SimpleNamespace(**{name.lower(): x for name, x in _attributes.driver_attributes(self._own).items()})

    @property
    def default_stream(self) -> Stream:
        return Stream(same_as=self._own._default_stream)

    def create_stream(self, obj: Any = None, options: Any = None) -> Stream:
        if isinstance(obj, _core.Stream):
            return Stream(same_as=obj)
        return Stream(self._own, handle=None if obj is None else obj.__cuda_stream__()[1])

    def create_event(self, options: Any = None) -> Event:
        return Event()

    def allocate(self, size: int, stream: Stream | None = None) -> Buffer:
        with stream or self._own:
            return Buffer(size)


class ProgramOptions:
    """Those that change what a program means become flags. `arch` is always the device's own."""

    _UNNEEDED = (
        "arch",
        "name",
        "lineinfo",
        "debug",
        "device_code_optimize",
        "no_cache",
        "device_as_default_execution_space",
    )

    def __init__(self, **options: Any) -> None:
        vars(self).update(options)
        self.flags: list[str] = []
        for name, value in options.items():
            if value is None or name in self._UNNEEDED:
                continue
            values = (
                value if isinstance(value, list) or (name == "include_path" and isinstance(value, tuple)) else [value]
            )
            if name == "define_macro":
                self.flags += ["-D" + (one if isinstance(one, str) else "=".join(one)) for one in values]
            elif name in {"std", "include_path", "max_register_count", "fma", "ftz", "prec_div", "prec_sqrt"}:
                flag = {"include_path": "include-path", "max_register_count": "maxrregcount", "fma": "fmad"}.get(
                    name, name
                )
                self.flags += [
                    f"--{flag.replace('_', '-')}={str(x).lower() if isinstance(x, bool) else x}" for x in values
                ]
            elif name in {"use_fast_math", "relocatable_device_code"}:
                self.flags += ["--use_fast_math" if name == "use_fast_math" else "-rdc=true"] * bool(value)
            else:
                raise NotImplementedError(f"anywarp lacks cuda.core.ProgramOptions.{name}")


class Kernel(_Lacking):
    def __init__(self, own: _core.Kernel) -> None:
        self._own, self.num_arguments = own, len(own.parameters)


class ObjectCode(_Lacking):
    def __init__(self, source: _raw.Source) -> None:
        self._source = source

    def get_kernel(self, name: str | bytes) -> Kernel:
        with _raw.raising(ValueError, CUDAError, "CUDA_ERROR_NOT_FOUND: "):
            return Kernel(self._source.kernel(name if isinstance(name, str) else name.decode()))

    def get_global(self, name: str) -> MemoryPointer:
        return MemoryPointer.to(self._source.variable(name))


class Program(_Lacking):
    def __init__(self, code: str, code_type: str, options: ProgramOptions | dict[str, Any] | None = None) -> None:
        if code_type.lower() != "c++":
            raise NotImplementedError(f"anywarp lacks programs in {code_type}; give the CUDA C++")
        self._code = code
        self._options = options if isinstance(options, ProgramOptions) else ProgramOptions(**(options or {}))

    def compile(self, target_type: str, name_expressions: Sequence[str] = (), logs: Any = None) -> ObjectCode:
        if target_type not in {"cubin", "ptx"}:
            raise NotImplementedError(f"anywarp lacks the target {target_type!r}")
        source = _raw.Source(self._code, self._options.flags, name_expressions)
        with _raw.raising(aw.CompileError, NVRTCError, "NVRTC_ERROR_COMPILATION: "):
            source.module()
        return ObjectCode(source)


@dataclass
class LaunchConfig:
    grid: Any = None
    cluster: Any = None
    block: Any = None
    shmem_size: int | None = None
    cooperative_launch: bool = False

    def __post_init__(self) -> None:
        if self.cluster is not None or self.cooperative_launch:
            raise NotImplementedError("anywarp lacks cuda.core's clusters and cooperative launches")
        self.grid, self.block = (
            (*np.atleast_1d(x).tolist(), 1, 1)[: max(3, np.size(x))] for x in (self.grid, self.block)
        )


def launch(stream: Stream, config: LaunchConfig, kernel: Kernel, *kernel_args: Any) -> None:
    values = [x.handle if isinstance(x, Buffer) else x for x in kernel_args]
    _raw.refuse_host_arrays(values, "copy it to the device, and pass its address")
    try:
        kernel._own[config.grid, config.block, stream, config.shmem_size or 0](*values)
    except aw.LaunchError as error:
        raise CUDAError(f"CUDA_ERROR_INVALID_VALUE: {error}") from None


_NAMES = {
    **{
        x.__name__: x
        for x in (Buffer, Device, Event, Kernel, LaunchConfig, ObjectCode, Program, ProgramOptions, Stream, launch)
    },
    **dict.fromkeys(("EventOptions", "StreamOptions"), dict),  # Every event is timed, and no stream blocks another.
}
MODULES: dict[str, dict[str, Any]] = {
    "cuda.core": _NAMES,
    "cuda.core.experimental": _NAMES,
    "cuda.core._utils": {},
    "cuda.core._utils.cuda_utils": {"CUDAError": CUDAError, "NVRTCError": NVRTCError},
}
