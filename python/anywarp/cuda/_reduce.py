"""Reductions with an operation of the user's."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from anywarp import _copies, _core
from anywarp._core import Array, Stream
from anywarp.cuda._kernel import THREADS, Kernel, jit
from anywarp.cuda.translate.intrinsics import ROOT as cuda  # noqa: N811

_MOST_BLOCKS = 1024


class Reduce:
    """Combines a vector's elements with `functor`, which must be associative and commutative."""

    def __init__(self, functor: Callable[[Any, Any], Any]) -> None:
        """Take a function of two numbers."""
        combine = functor if hasattr(functor, "_function") else jit(functor, device=True)

        @jit
        def reduce_blocks(values: Any, results: Any) -> None:
            partial = cuda.shared.array(THREADS, results.dtype)
            thread, first = cuda.threadIdx.x, cuda.grid(1)
            held = min(THREADS, values.size - (first - thread))
            if thread < held:
                total = values[first]
                for i in range(first + cuda.gridsize(1), values.size, cuda.gridsize(1)):
                    total = combine(total, values[i])
                partial[thread] = total
            reach = THREADS // 2
            while reach > 0:
                cuda.syncthreads()
                if thread < reach and thread + reach < held:
                    partial[thread] = combine(partial[thread], partial[thread + reach])
                reach //= 2
            if thread == 0:
                results[cuda.blockIdx.x] = partial[0]

        self._kernel: Kernel = reduce_blocks

    def __call__(
        self, arr: Any, size: int | None = None, res: Array | None = None, init: Any = 0, stream: Stream | int = 0
    ) -> Any:
        """Combine `init`, unless it is None, and the first `size` elements. The result goes to `res`, if given."""
        if np.ndim(arr) != 1 if not isinstance(arr, Array) else arr.ndim != 1:
            raise TypeError("reduce: takes an array of one dimension")
        with _copies.on(stream):
            values = Array(_core.asarray(arr))[:size]
            if values.size > 0:
                values = self._pass(self._pass(values, _MOST_BLOCKS), 1)
            if init is not None:
                values = self._pass(_core.concat([_core.full(1, init, values.dtype, values.device), values]), 1)
            if values.size == 0:
                raise ValueError("reduce: an empty array needs a value for init")
            if res is None:
                return values.get()[0]
            return res.__setitem__(slice(1), values)

    def _pass(self, values: Array, most_blocks: int) -> Array:
        results = _core.empty(min(most_blocks, -(-values.size // THREADS)), values.dtype, values.device)
        self._kernel[results.size, THREADS](values, results)
        return results


reduce = cache(Reduce)
