"""Write a GPU kernel once; run it on a GPU or, where there is none, on the CPU.

This is the array namespace: the Array API standard, with NumPy's spellings beside it. `Module` compiles kernels.
In a notebook, ``%load_ext anywarp`` gives the ``%%cuda`` magics.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from anywarp._commands import native_folder
from anywarp.notebook.defaults import Profiler as Profiler
from anywarp.notebook.defaults import set_defaults as set_defaults

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell

__version__ = "0.1.0"
_SUBMODULES = (
    "compat",
    "cuda",
    "exercises",
    "fft",
    "linalg",
    "mpi",
    "ndimage",
    "opencl",
    "packed",
    "random",
    "signal",
    "sparse",
)

if native_folder() not in __path__:
    __path__.append(native_folder())


def load_ipython_extension(shell: InteractiveShell) -> None:
    """Register the magics. IPython calls this for ``%load_ext anywarp``."""
    from anywarp.notebook.kernel_magics import KernelMagics  # noqa: PLC0415 - only notebooks need IPython
    from anywarp.notebook.magics import CudaMagics  # noqa: PLC0415

    shell.register_magics(CudaMagics(shell), KernelMagics(shell))


def _load() -> dict[str, Any]:
    """Bring in the arrays at their first use, as the commands and ``%%cuda`` start sooner without NumPy."""
    names: dict[str, Any] = import_module("anywarp._namespace").NAMES
    globals().update(names)
    return names


def __getattr__(name: str) -> Any:  # noqa: ANN401
    if name in _SUBMODULES:
        return import_module(f"anywarp.{name}")
    if (not name.startswith("_") or name.startswith("__a")) and name in (names := _load()):
        return names[name]
    raise AttributeError(f"module 'anywarp' has no attribute {name!r}")


def __dir__() -> list[str]:
    # Whoever looks at every name must not start MPI.
    return [
        *_load(),
        *(name for name in _SUBMODULES if name != "mpi"),
        "Profiler",
        "load_ipython_extension",
        "set_defaults",
    ]
