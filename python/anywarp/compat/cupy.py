"""The `cupy` namespace."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

import anywarp as aw
from anywarp._core import Array
from anywarp._flavours import in_order
from anywarp.compat import cupy_cuda, cupy_kernels
from anywarp.compat.cupy_arrays import adapt, adapt_all, array, asarray, asnumpy, creating, creating_like, ndarray

# These are ours, and no part of an array namespace.
_OURS = {"benchmark", "check", "current_stream", "devices", "evaluate", "pinned_empty", "profile", "synchronize"}
_NUMPYS = (
    "byte ubyte short ushort intc uintc int_ uint intp uintp long ulong longlong ulonglong half single double csingle "
    "cdouble generic number integer signedinteger unsignedinteger inexact floating complexfloating euler_gamma "
    "isscalar issubdtype promote_types ndindex s_ index_exp get_printoptions set_printoptions "
    "printoptions errstate iinfo finfo"
)


def get_array_module(*args: Any) -> Any:
    return sys.modules["cupy"] if any(isinstance(x, Array) or aw.sparse.issparse(x) for x in args) else np


def fuse(function: Callable[..., Any] | None = None, *, kernel_name: str | None = None) -> Any:
    """Return the function itself, as expressions are always fused."""
    return function or fuse


def full(shape: Any, fill_value: Any, dtype: Any = None, order: str = "C") -> Any:
    return ndarray.of(in_order(aw.full, shape, order, fill_value, dtype))


def _on_copies(function: Callable[..., Any]) -> Callable[..., Any]:
    def to_host(x: Any) -> Any:
        return asnumpy(x) if isinstance(x, Array) else x

    return lambda *arguments, **options: function(
        *map(to_host, arguments), **{k: to_host(x) for k, x in options.items()}
    )


def load(file: Any, mmap_mode: None = None, allow_pickle: bool = False) -> Any:
    found = np.load(file, mmap_mode, allow_pickle)
    return asarray(found) if isinstance(found, np.ndarray) else {name: asarray(x) for name, x in found.items()}


class Generator:
    """One of ours, with the names of both of NumPy's kinds."""

    def __init__(self, seed: int | None = None) -> None:
        self._own = aw.random.Generator(seed)

    def rand(self, *size: int, dtype: Any = float) -> Any:
        return self.random(size, dtype)

    def randn(self, *size: int, dtype: Any = float) -> Any:
        return self.standard_normal(size, dtype)

    def __getattr__(self, name: str) -> Any:
        own = {"randint": "integers", "random_sample": "random"}.get(name, name)
        if name[0] == "_" or not hasattr(self._own, own):
            raise AttributeError(f"anywarp lacks the random numbers' {name}")
        return ndarray.returned_by(getattr(self._own, own))


_RANDOM = adapt_all(aw.random, lambda _, thing: ndarray.returned_by(thing))
MODULES: dict[str, dict[str, Any]] = {
    "cupy": {
        **{name: adapt(name, getattr(aw, name)) for name in aw.__all__ if name not in _OURS and not name[0].isupper()},
        **{name: getattr(np, name) for name in _NUMPYS.split()},
        **{name: creating(getattr(aw, name)) for name in ("empty", "zeros", "ones")},
        **{f"{name}_like": creating_like(getattr(aw, name)) for name in ("empty", "zeros", "ones")},
        **{name: _on_copies(getattr(np, name)) for name in ("save", "savez", "savez_compressed", "savetxt")},
        **{
            name: getattr(cupy_kernels, f"{name}")
            for name in ("RawKernel", "RawModule", "ElementwiseKernel", "ReductionKernel")
        },
        **{thing.__name__: thing for thing in (ndarray, array, asarray, asnumpy, full, fuse, get_array_module, load)},
        "asanyarray": asarray,
        "allclose": ndarray.returned_by(lambda *arguments, **options: aw.all(aw.isclose(*arguments, **options))),
        "get_default_memory_pool": cupy_cuda.MemoryPool,
        "get_default_pinned_memory_pool": cupy_cuda.PinnedMemoryPool,
        "is_available": cupy_cuda.MODULES["cupy.cuda"]["is_available"],
        "__version__": "14.0.0+anywarp",
    },
    "cupy.fft": adapt_all(aw.fft),
    "cupy.linalg": adapt_all(aw.linalg) | {"LinAlgError": np.linalg.LinAlgError},
    "cupy.random": {
        **_RANDOM,
        **dict.fromkeys(("Generator", "RandomState", "default_rng"), Generator),
        **dict.fromkeys(("random_sample", "sample", "ranf"), _RANDOM["random"]),
    },
    "cupy.testing": {
        name: _on_copies(getattr(np.testing, name))
        for name in ("assert_allclose", "assert_array_equal", "assert_array_almost_equal", "assert_array_less")
    },
}
