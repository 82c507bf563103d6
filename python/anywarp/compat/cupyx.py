"""`cupyx`: the profiler's timing, and the parts of SciPy."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

import anywarp as aw
from anywarp._timing import _evaluate, _say_if_cpu
from anywarp.compat.cupy_arrays import adapt_all, ndarray, on_device_only


@dataclass(repr=False)
class _PerfCaseResult:
    name: str
    cpu_times: NDArray[np.float64]
    gpu_times: NDArray[np.float64]
    device: aw.Device

    def to_str(self, show_gpu: bool = False) -> str:
        def row(label: str, seconds: NDArray[np.float64]) -> str:
            us = 1e6 * seconds
            ends = f"(min: {us.min():9.3f} / max: {us.max():9.3f})"
            return f"    {label}: {us.mean():9.3f} us   +/- {us.std():6.3f} {ends} us"

        label = "CPU device (no GPU time)" if self.device.id == "cpu" else f"GPU-{self.device.id.partition(':')[2]}"
        return f"{self.name:20}:{row('CPU', self.cpu_times)}{row(label, self.gpu_times) * show_gpu}"

    def __repr__(self) -> str:
        return self.to_str(True)


def benchmark(
    func: Callable[..., Any],
    args: Sequence[Any] = (),
    kwargs: Mapping[str, Any] | None = None,
    n_repeat: int = 10000,
    *,
    name: str | None = None,
    n_warmup: int = 10,
    max_duration: float = np.inf,
    devices: Sequence[int] | None = None,
) -> _PerfCaseResult:
    if devices is not None and len(devices) != 1:
        raise NotImplementedError("anywarp lacks benchmarks on several devices at once")
    if n_repeat < 1:
        raise ValueError(f"benchmark: n_repeat cannot be {n_repeat}")
    device, stream = aw.Device(), aw.current_stream()
    _say_if_cpu(device)

    def run() -> tuple[float, float]:
        start, began = stream.record(), time.perf_counter()
        _evaluate(result := func(*args, **(kwargs or {})))
        on_host, end = time.perf_counter() - began, stream.record()
        del result
        return on_host, end.seconds_since(start)

    # The CPU device has no clock to bring up to speed, only kernels to compile.
    for _ in range(min(n_warmup, 2) if device.id == "cpu" else n_warmup):
        run()
    runs, began = [run()], time.perf_counter()
    while len(runs) < n_repeat and time.perf_counter() - began < max_duration:
        runs.append(run())
    times = np.array(runs).T
    return _PerfCaseResult(name or getattr(func, "__name__", type(func).__name__), times[0], times[1:], device)


@contextmanager
def profile() -> Iterator[None]:
    """Profile the block with anywarp's profiler, and print what it found."""
    with aw.profile(library=True) as report:
        yield
    print(report)


def _zeros_pinned(shape: Any, dtype: Any = float) -> Any:
    (made := aw.pinned_empty(shape, dtype)).fill(0)
    return made


def _strictly(name: str, thing: Any) -> Any:
    return thing if isinstance(thing, type) else on_device_only(thing)


def _returning_ours(name: str, thing: Any) -> Any:
    return thing if isinstance(thing, type) else ndarray.returned_by(thing)


def _center_of_mass(input: Any, labels: Any = None, index: Any = None) -> Any:
    found = aw.ndimage.center_of_mass(input, labels, index)
    return tuple(found) if found.ndim == 1 else found


def _scipy_fft(name: str, function: Callable[..., Any]) -> Any:
    def call(*arguments: Any, overwrite_x: bool = False, **options: Any) -> Any:
        return function(*arguments, **options)

    return on_device_only(call)


MODULES: dict[str, dict[str, Any]] = {
    "cupyx": {
        "empty_pinned": lambda shape, dtype=float: aw.pinned_empty(shape, dtype),
        "zeros_pinned": _zeros_pinned,
        "scatter_add": aw.add.at,
    },
    "cupyx.profiler": {"benchmark": benchmark, "profile": profile},
    "cupyx.scipy": {},
    "cupyx.scipy.fft": adapt_all(aw.fft, _scipy_fft),
    "cupyx.scipy.ndimage": adapt_all(aw.ndimage, _strictly)
    | {"center_of_mass": on_device_only(_center_of_mass), "sum": on_device_only(aw.ndimage.sum_labels)},
    "cupyx.scipy.signal": adapt_all(aw.signal, _strictly),
    "cupyx.scipy.sparse": adapt_all(aw.sparse, _returning_ours),
    "cupyx.scipy.sparse.linalg": adapt_all(aw.sparse.linalg, _returning_ours),
}
