"""Devices, streams and events, with Numba's names."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, overload

from anywarp import _attributes, _core
from anywarp._timing import _milliseconds

synchronize = _core.synchronize


class Stream(_core.Stream):  # type: ignore[misc]
    """Work that runs in order."""

    @contextmanager
    def auto_synchronize(self) -> Iterator["Stream"]:
        """Wait for the stream at the end of a ``with`` block."""
        yield self
        self.synchronize()


def stream() -> Stream:
    """Return a new stream on the current device."""
    return Stream()


def default_stream() -> Stream:
    """Return the stream that is used where none is given."""
    return Stream(same_as=_core.Device()._default_stream)


def external_stream(ptr: int) -> Stream:
    """Return another library's stream, by its handle."""
    return Stream(handle=ptr)


class Event(_core.Event):  # type: ignore[misc]
    """A point in a stream's work."""

    def query(self) -> bool:
        """Return whether the work before it is done."""
        return bool(self.done)

    def wait(self, stream: _core.Stream | int = 0) -> None:
        """Hold back a stream's later work until then."""
        (stream if isinstance(stream, _core.Stream) else _core.current_stream()).wait_event(self)

    def elapsed_time(self, evtend: "Event") -> float:
        """Return the milliseconds until a later event."""
        return _milliseconds(self, evtend)


def event(timing: bool = True) -> Event:  # noqa: ARG001 - every event is timed
    """Return a new event."""
    return Event()


def event_elapsed_time(evtstart: Event, evtend: Event) -> float:
    """Return the milliseconds between two events."""
    return _milliseconds(evtstart, evtend)


class _MemoryInfo(NamedTuple):
    free: int
    total: int


class _Device:
    """A device, which is its own context. It has CUDA's attributes, such as `MAX_THREADS_PER_BLOCK`."""

    def __init__(self, device: _core.Device) -> None:
        self._device, self.device = device, self
        self.id, self.name = _attributes.number_of(device), device.name.encode()
        self.compute_capability = _attributes.compute_capability(device)
        vars(self).update(_attributes.driver_attributes(device))

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"anywarp lacks a device's {name}")

    def __repr__(self) -> str:
        return f"<device {self.id}: {self._device.name}>"

    def __enter__(self) -> "_Device":
        self._device.__enter__()
        return self

    def __exit__(self, *exception: object) -> None:
        self._device.__exit__(*exception)

    def get_memory_info(self) -> _MemoryInfo:
        return _MemoryInfo(self._device.free_bytes, self._device.total_bytes)

    def synchronize(self) -> None:
        self._device.synchronize()

    def reset(self) -> None:
        self._device.release_memory()


class _Devices(Sequence[_Device]):
    @overload
    def __getitem__(self, index: int) -> _Device: ...
    @overload
    def __getitem__(self, index: slice) -> list[_Device]: ...
    def __getitem__(self, index: int | slice) -> _Device | list[_Device]:
        return list_devices()[index]

    def __len__(self) -> int:
        return len(_attributes.numbered_devices())

    def __repr__(self) -> str:
        return ", ".join(map(repr, self))

    @property
    def current(self) -> _Device:
        return get_current_device()


gpus = _Devices()


def list_devices() -> list[_Device]:
    """Return the GPUs or, where kernels run on the CPU, that device."""
    return [_Device(device) for device in _attributes.numbered_devices()]


def get_current_device() -> _Device:
    """Return the device that kernels run on."""
    return _Device(_core.Device())


current_context = get_current_device


def select_device(device_id: int) -> _Device:
    """Make one of `list_devices` the calling thread's."""
    _attributes.device_numbered(device_id).use()
    return get_current_device()


def is_available() -> bool:
    """Return whether kernels can run."""
    return bool(_core.devices())


def detect() -> bool:
    """Print the devices."""
    for device in list_devices():
        print("id {}  {}, compute capability {}.{}".format(device.id, device.name.decode(), *device.compute_capability))
    return is_available()


def close() -> None:
    """Finish the current device's work, and give back the memory that no array holds."""
    get_current_device().reset()
