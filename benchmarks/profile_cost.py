"""Times launches of 2^24 threads on the CPU device under the profiler, beside plain ones. Neither holds compiling."""

import statistics
import time
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import anywarp as aw
from compare_checkers import KERNELS, Launch, describe

SIDES = {"vector_add": 4096, "stencil": 4096, "reduction": 4096, "mandelbrot": 4096}
ROUNDS = 5


def seconds(launch: Launch, *, profiled: bool) -> float:
    kernel = aw.Module(KERNELS / "kernels.cu", device="cpu")[launch.name]
    arrays = [aw.ones(count, dtype, "cpu") for dtype, count in launch.arrays]
    aw.evaluate(*arrays)
    times = []
    for _ in range(ROUNDS + 1):
        aw.synchronize()
        around: AbstractContextManager[Any] = aw.profile("cpu") if profiled else nullcontext()
        start = time.perf_counter()
        with around:
            kernel[launch.grid, launch.block](*arrays, launch.n)
            aw.synchronize()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def main() -> None:
    print("| kernel | plain, ms | profiled, ms | ratio |\n|---|--:|--:|--:|")
    for name, side in SIDES.items():
        plain, profiled = (seconds(describe(name, side), profiled=flag) for flag in (False, True))
        print(f"| {name} | {1e3 * plain:.1f} | {1e3 * profiled:.1f} | {profiled / plain:.1f} |")


if __name__ == "__main__":
    main()
