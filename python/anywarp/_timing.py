"""Honest timings of work on a device."""

import statistics
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass

from anywarp import _core

_SECONDS, _FEWEST_RUNS, _MOST_RUNS = 0.5, 5, 10_000


class CpuTimeWarning(UserWarning):
    """A helper that is meant to time a GPU has timed the CPU device."""


def _say_if_cpu(device: _core.Device, stacklevel: int = 3) -> None:
    if device._platform == "cpu":
        message = "this was timed on anywarp's CPU device, and is no GPU time"
        warnings.warn(message, CpuTimeWarning, stacklevel=stacklevel)


def _milliseconds(start: _core.Event, end: _core.Event) -> float:
    """Return the time between events for a function that a user has called, as other libraries give it."""
    seconds: float = end.seconds_since(start)
    _say_if_cpu(end._device, 4)
    return 1e3 * seconds


def _format(seconds: float) -> str:
    unit, name = next(((u, n) for u, n in ((1.0, "s"), (1e-3, "ms")) if seconds >= u), (1e-6, "µs"))
    return (
        f"{seconds / unit:#.3g}".rstrip(".") + f" {name}"
        if 0 < seconds < 999 * unit
        else f"{seconds / unit:.0f} {name}"
    )


@dataclass(frozen=True)
class Times:
    """The seconds that one thing took in each run."""

    runs: tuple[float, ...]

    @property
    def median(self) -> float:
        """The typical run."""
        return statistics.median(self.runs)

    @property
    def spread(self) -> float:
        """The standard deviation."""
        return statistics.pstdev(self.runs)

    def __str__(self) -> str:
        """Show the median, the spread and the extremes."""
        return (
            f"{_format(self.median)} ± {_format(self.spread)}  ({_format(min(self.runs))} to {_format(max(self.runs))})"
        )


@dataclass(frozen=True, repr=False)
class Timing:
    """What `benchmark` found."""

    device: _core.Device
    compile: float
    """Seconds, in all, spent on compiling or on loading from the cache. The other times leave them out."""
    copy: Times
    """Copies between the host and the device that block."""
    kernel: Times
    """The rest of the device's time, from the start of the call to the end of its work."""
    total: Times
    """By the host's clock, with the wait for the device."""

    def __repr__(self) -> str:
        """Show a small table."""
        rows = {
            "compile": f"{_format(self.compile)}, once",
            "copy": self.copy,
            "kernel": self.kernel,
            "total": self.total,
        }
        title = f"{len(self.total.runs)} runs on {self.device.name} ({self.device.id})"
        return "\n".join([title, *(f"  {name:8}{value}" for name, value in rows.items())])


def _evaluate(result: object) -> None:
    if isinstance(result, _core.Array):
        _core.evaluate(result)
    elif isinstance(result, tuple | list | dict):
        for part in result.values() if isinstance(result, dict) else result:
            _evaluate(part)


def benchmark(function: Callable[..., object], /, *args: object, repeat: int | None = None, warmup: int = 2) -> Timing:
    """Time ``function(*args)`` until the device has finished, and what it returns has been computed.

    The device is that of the first array among `args`, or else the current one. Without `repeat`, it runs for about
    half a second, and at least five times.
    """
    if warmup < 0 or (repeat is not None and repeat < 1):
        raise ValueError(f"benchmark: needs repeat >= 1 and warmup >= 0, and got {repeat} and {warmup}")
    device = next((x.device for x in args if isinstance(x, _core.Array)), None) or _core.Device()
    stream = _core.current_stream(device)

    def run() -> tuple[float, float, float]:
        copied, compiled, began = device._copy_seconds, _core._compile_seconds(), time.perf_counter()
        start = stream.record()
        result = function(*args)
        _evaluate(result)
        end = stream.record()
        _core.synchronize()
        total = time.perf_counter() - began
        copied, compiled = device._copy_seconds - copied, _core._compile_seconds() - compiled
        return copied, max(0.0, end.seconds_since(start) - copied - compiled), total - compiled

    _core.synchronize()
    compiled = _core._compile_seconds()
    was_timing = device._time_copies(True)
    try:
        for _ in range(warmup):
            run()
        runs: list[tuple[float, float, float]] = []
        deadline = time.perf_counter() + _SECONDS
        while len(runs) < (repeat or (_MOST_RUNS if time.perf_counter() < deadline else _FEWEST_RUNS)):
            runs.append(run())
    finally:
        device._time_copies(was_timing)
    return Timing(device, _core._compile_seconds() - compiled, *map(Times, zip(*runs, strict=True)))
