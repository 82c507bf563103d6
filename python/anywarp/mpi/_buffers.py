"""Device arrays as MPI sees them: in place where it can reach them, and otherwise through pinned memory."""

import ctypes
import math
import os
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from anywarp import _core
from anywarp._core import Array, Device
from anywarp.mpi._job import MPI, Waiting

Host = np.ndarray[Any, Any]


def _mpi_reaches_gpus() -> bool:
    query = getattr(ctypes.CDLL(MPI.__file__), "MPIX_Query_cuda_support", None)
    return bool(query and query()) or "1" in map(os.environ.get, ("MPICH_GPU_SUPPORT_ENABLED", "MV2_USE_CUDA"))


@cache
def is_direct(device: Device) -> bool:
    """Return whether MPI is given the device's own memory."""
    choice = os.environ.get("ANYWARP_MPI_STAGING") or "auto"
    if choice not in {"auto", "always", "never"}:
        raise ValueError(f"ANYWARP_MPI_STAGING must be auto, always or never, not {choice!r}")
    if device._platform == "opencl" or choice == "always":
        return False
    return choice == "never" or device._platform == "cpu" or _mpi_reaches_gpus()


def _is_contiguous(x: Array) -> bool:
    return all(x.shape[i] == 1 or x.strides[i] == x.itemsize * math.prod(x.shape[i + 1 :]) for i in range(x.ndim))


def _in_place(x: Array, writes: bool) -> Host:
    """Return a flat view of a contiguous array, for MPI alone to touch, once the stream has come this far."""
    if x.size == 0:
        return np.empty(0, x.dtype)
    memory: Any = MPI.buffer.fromaddress(_core._transient_address(x, writes), x.nbytes)
    view: Host = np.frombuffer(memory, x.dtype)
    return view


def _can_pin(device: Device) -> bool:
    return bool(device._platform != "opencl")


def _host_memory(device: Device, size: int) -> Host:
    return _core.pinned_empty(size, np.uint8, device=device) if _can_pin(device) else np.empty(size, np.uint8)


_spare: dict[tuple[Device, int], list[Host]] = {}


class Loan:
    """An array that is lent to MPI for one operation. `memory` is flat, and is ready when this has been made."""

    def __init__(self, x: Array, reads: bool, writes: bool) -> None:
        if not isinstance(x, Array):
            raise TypeError(f"this takes a device array, not {type(x).__name__}; use mpi4py for the host's data")
        self._target, self._pinned = x if writes else None, None
        if is_direct(x.device):
            self._dense = x if _is_contiguous(x) else x.copy()
            self.memory = _in_place(self._dense, writes)
            _core.current_stream(x.device).synchronize()
            return
        self._key = x.device, 1 << max(12, (x.nbytes - 1).bit_length())  # Pinning is slow, so sizes are shared.
        self._pinned = spare.pop() if (spare := _spare.get(self._key)) else _host_memory(*self._key)
        self.memory = self._pinned[: x.nbytes].view(x.dtype)
        if reads:
            x.get(out=self.memory.reshape(x.shape))

    @property
    def bytes(self) -> Host:
        """The same memory, for messages that need no type."""
        return self.memory.view(np.uint8)

    def end(self) -> None:
        """Give the array what MPI wrote."""
        if self._pinned is not None:
            if self._target is not None:
                self._target.set(self.memory.reshape(self._target.shape))
            _spare.setdefault(self._key, []).append(self._pinned)
        elif self._target is not None and self._dense is not self._target:
            self._target[...] = self._dense


class Exchange:
    """Messages that are repeated, in two halves, between which the device can be given other work.

    Each of `sends` and `receives` is a peer, a tag and a number of elements. Their contents lie one after another in
    `outgoing` and `incoming`.
    """

    def __init__(
        self,
        comm: MPI.Intracomm,
        like: Array,
        sends: Sequence[tuple[int, int, int]],
        receives: Sequence[tuple[int, int, int]],
    ) -> None:
        self._comm, self._device, self._sends, self._receives = comm, like.device, sends, receives
        self.outgoing, self.incoming = (
            _core.empty(sum(size for _, _, size in messages), dtype=like.dtype, device=like.device)
            for messages in (sends, receives)
        )
        self._is_direct = is_direct(like.device)
        if not self._is_direct:
            self._memories = [
                _host_memory(like.device, max(x.nbytes, 16))[: x.nbytes].view(x.dtype)
                for x in (self.outgoing, self.incoming)
            ]

    def start(self) -> None:
        """Mark the point in the stream at which `outgoing` is whole. This does not wait."""
        if self._is_direct:
            self._memories = [_in_place(self.outgoing, False), _in_place(self.incoming, True)]
        elif self._sends:
            self.outgoing.get(out=self._memories[0], blocking=not _can_pin(self._device))
        self._packed = _core.current_stream(self._device).record()

    def finish(self) -> None:
        """Wait for that point only, and exchange. Work that is queued from now on sees `incoming`."""
        self._packed.synchronize()
        requests = []
        for post, memory, messages in (
            (self._comm.Irecv, self._memories[1], self._receives),
            (self._comm.Isend, self._memories[0], self._sends),
        ):
            start = 0
            for peer, tag, size in messages:
                requests.append(post(memory[start : start + size].view(np.uint8), peer, tag))
                start += size
        with Waiting():
            while not MPI.Request.Testall(requests):
                os.sched_yield()  # The CPU device may have work for this core.
        if self._receives and not self._is_direct:
            self.incoming.set(self._memories[1], blocking=not _can_pin(self._device))
