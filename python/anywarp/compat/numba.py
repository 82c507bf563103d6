"""`numba.cuda`, and the CUDA target of `vectorize` and `guvectorize`. Without the real Numba, its types too."""

import functools
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from anywarp import cuda
from anywarp.cuda import random, types


def _with_cuda_target(theirs: Callable[..., Any], ours: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(theirs)
    def decorator(*arguments: Any, **options: Any) -> Any:
        return (ours if options.get("target") == "cuda" else theirs)(*arguments, **options)

    return decorator


def _without_numba(ours: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *arguments, target="cpu", **options: ours(*arguments, target=target, **options)


def patch(numba: ModuleType) -> None:
    """Give the real Numba our CUDA target."""
    for name in ("vectorize", "guvectorize"):
        setattr(numba, name, _with_cuda_target(getattr(numba, name), getattr(cuda, name)))
    theirs = sys.modules["numba.core.errors"].TypingError
    cuda.TypingError.raised_as = type("TypingError", (cuda.TypingError, theirs), {"__init__": RuntimeError.__init__})


_ERRORS = {"TypingError": cuda.TypingError}
MODULES: dict[str, dict[str, Any]] = {
    "numba": {
        **types.BY_NAME,
        **_ERRORS,
        **{name: _without_numba(getattr(cuda, name)) for name in ("vectorize", "guvectorize")},
    },
    "numba.types": types.BY_NAME,
    "numba.core": {},
    "numba.core.errors": _ERRORS,
    "numba.cuda": {name: getattr(cuda, name) for name in cuda.__all__},
    "numba.cuda.random": {name: value for name, value in vars(random).items() if "xoroshiro" in name},
    "numba.cuda.cudadrv": {},
    "numba.cuda.cudadrv.driver": {"CudaAPIError": cuda.CudaAPIError, "Event": cuda.Event, "Stream": cuda.Stream},
    "numba.cuda.cudadrv.devicearray": {"DeviceNDArray": cuda.DeviceNDArray},
}
del MODULES["numba"]["bool"]  # `from numba import *` must not hide Python's.
