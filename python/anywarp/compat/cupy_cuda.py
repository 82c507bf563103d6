"""`cupy.cuda`: devices, streams, events, memory, and the errors."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

import anywarp as aw
from anywarp import _attributes, _core
from anywarp._core import Array
from anywarp._timing import _milliseconds


class CUDADriverError(RuntimeError):
    pass


class CUDARuntimeError(RuntimeError):
    pass


class Device:
    def __init__(self, device: "int | Device | None" = None) -> None:
        self.id = _attributes.number_of(_core.Device()) if device is None else int(device)

    @property
    def _own(self) -> _core.Device:
        try:
            return _attributes.device_numbered(self.id)
        except ValueError as error:
            raise CUDARuntimeError(f"cudaErrorInvalidDevice: {error}") from None

    def __int__(self) -> int:
        return self.id

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Device) and self.id == other.id

    def __hash__(self) -> int:
        return self.id

    def __repr__(self) -> str:
        return f"<CUDA Device {self.id}>"

    def __enter__(self) -> "Device":
        self._own.__enter__()
        return self

    def __exit__(self, *exception: object) -> None:
        self._own.__exit__(*exception)

    def use(self) -> "Device":
        self._own.use()
        return self

    def synchronize(self) -> None:
        self._own.synchronize()

    @property
    def compute_capability(self) -> str:
        return "{}{}".format(*_attributes.compute_capability(self._own))

    @property
    def attributes(self) -> dict[str, int]:
        return _attributes.runtime_attributes(self._own)

    @property
    def mem_info(self) -> tuple[int, int]:
        return self._own.free_bytes, self._own.total_bytes


class Event(_core.Event):  # type: ignore[misc]
    def __init__(self, block: bool = False, disable_timing: bool = False, interprocess: bool = False) -> None:
        if interprocess:
            raise NotImplementedError("anywarp lacks events that processes share")
        super().__init__()


def get_elapsed_time(start_event: Event, end_event: Event) -> float:
    return _milliseconds(start_event, end_event)


class _NullStream:
    def __get__(self, *_: object) -> "Stream":
        return Stream(null=True)


class Stream(_core.Stream):  # type: ignore[misc]
    null = _NullStream()

    def __init__(self, null: bool = False, non_blocking: bool = False, ptds: bool = False, **options: Any) -> None:
        options.pop("priority", None)
        super().__init__(**({"same_as": _core.Device()._default_stream} if null or ptds else options))

    ptr = _core.Stream.handle

    @property
    def done(self) -> bool:
        return bool(self.record().done)

    def record(self, event: Event | None = None) -> Event:
        event = event or Event()
        event.record(self)
        return event


def ExternalStream(ptr: int, device_id: int = -1) -> Stream:
    return Stream(handle=ptr)


def get_current_stream(device_id: int = -1) -> Stream:
    return Stream(same_as=_core.current_stream(None if device_id < 0 else Device(device_id)._own))


class Memory:
    """Bytes on a device, which live as long as something points into them."""

    def __init__(self, size: int) -> None:
        self._bytes = aw.empty(size, np.uint8)

    @property
    def ptr(self) -> int:
        return int(_core._address(self._bytes))

    @property
    def size(self) -> int:
        return int(self._bytes.size)


class UnownedMemory(Memory):
    def __init__(self, ptr: int, size: int, owner: object, device_id: int = -1) -> None:
        known = _core._bytes_at(ptr)
        device = None if device_id < 0 else Device(device_id)._own
        self._bytes = _core._borrow_bytes(ptr, size, device, owner) if known is None else known[:size]


class MemoryPointer:
    """A place on a device."""

    def __init__(self, mem: Memory, offset: int) -> None:
        self._start = mem._bytes[offset:]

    @classmethod
    def to(cls, x: Array) -> "MemoryPointer":
        made = cls.__new__(cls)
        made._start = x
        return made

    @property
    def ptr(self) -> int:
        return int(_core._address(self._start))

    @property
    def bytes(self) -> Array:
        """All from here to the end of the allocation."""
        found = _core._bytes_at(self.ptr)
        return aw.empty(0, np.uint8) if found is None else found

    @property
    def mem(self) -> Memory:
        return UnownedMemory(self.ptr, self.bytes.size, self)

    @property
    def device(self) -> Device:
        return Device(_attributes.number_of(self._start.device))

    def __int__(self) -> int:
        return self.ptr

    def __add__(self, offset: int) -> "MemoryPointer":
        return self.to(self.bytes[offset:])

    def memset(self, value: int, size: int) -> None:
        _core._with_layout(self.bytes, [size], [1])[...] = value & 0xFF


def alloc(size: int) -> MemoryPointer:
    return MemoryPointer(Memory(size), 0)


class MemoryPool:
    """The current device's pool, which is the only one."""

    def used_bytes(self) -> int:
        (device := _core.Device()).synchronize()
        return int(device.used_bytes)

    def free_bytes(self) -> int:
        return int(_core.Device().spare_bytes)

    def total_bytes(self) -> int:
        return self.used_bytes() + self.free_bytes()

    def free_all_blocks(self, stream: Stream | None = None) -> None:
        _core.Device().release_memory()

    def malloc(self, size: int) -> MemoryPointer:
        return alloc(size)

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"anywarp lacks a pool's {name}")


class PinnedMemoryPool:
    """Pinned memory goes back to the system as soon as it is dropped, so this holds none."""

    def n_free_blocks(self) -> int:
        return 0

    def free_all_blocks(self) -> None:
        _core.Device().synchronize()


def set_allocator(allocator: Callable[[int], MemoryPointer] | None = None) -> None:
    if not isinstance(getattr(allocator, "__self__", None), MemoryPool):
        raise NotImplementedError("anywarp lacks allocators other than its pool")


def getDeviceProperties(device: int) -> dict[str, Any]:
    own = Device(device)._own
    properties: dict[str, Any] = {"name": own.name.encode(), "totalGlobalMem": own.total_bytes}
    for _, field, value in own._attributes():
        name = re.sub(r"\[\d\]", "", field)
        properties[name] = value if name == field else (*properties.get(name, ()), value)
    return properties


def _named(*things: Any) -> dict[str, Any]:
    return {thing.__name__: thing for thing in things}


_MEMORY = _named(Memory, UnownedMemory, MemoryPointer, MemoryPool, PinnedMemoryPool, alloc, set_allocator)
_STREAMS = _named(Stream, ExternalStream, Event, get_current_stream, get_elapsed_time)
_RUNTIME = {
    **_named(CUDARuntimeError, getDeviceProperties),
    "getDeviceCount": lambda: len(_attributes.numbered_devices()),
    "getDevice": lambda: Device().id,
    "setDevice": lambda device: Device(device).use() and None,
    "deviceSynchronize": lambda: Device().synchronize(),
    "memGetInfo": lambda: Device().mem_info,
}
MODULES: dict[str, dict[str, Any]] = {
    "cupy.cuda": {
        **_MEMORY,
        **_STREAMS,
        "Device": Device,
        "get_device_id": _RUNTIME["getDevice"],
        "is_available": lambda: bool(aw.devices()),
    },
    "cupy.cuda.compiler": {"CompileException": aw.CompileError},
    "cupy.cuda.device": _named(Device),
    "cupy.cuda.driver": _named(CUDADriverError),
    "cupy.cuda.memory": _MEMORY | {"OutOfMemoryError": aw.OutOfMemoryError},
    "cupy.cuda.runtime": _RUNTIME,
    "cupy.cuda.stream": _STREAMS,
    **dict.fromkeys(("cupy_backends", "cupy_backends.cuda", "cupy_backends.cuda.api"), {}),  # noqa: RUF024
    "cupy_backends.cuda.api.driver": _named(CUDADriverError),
    "cupy_backends.cuda.api.runtime": _RUNTIME,
}
