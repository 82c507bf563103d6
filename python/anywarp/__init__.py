"""Write a GPU kernel once; run it on a GPU or, where there is none, on the CPU.

In a notebook, ``%load_ext anywarp`` gives the ``%%cuda`` magics.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from anywarp.notebook.defaults import Profiler, set_defaults

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell

__version__ = "0.1.0"
__all__ = ["Profiler", "load_ipython_extension", "set_defaults"]


def load_ipython_extension(shell: InteractiveShell) -> None:
    """Register the magics. IPython calls this for ``%load_ext anywarp``."""
    from anywarp.notebook.magics import CudaMagics  # noqa: PLC0415 - only notebooks need IPython

    shell.register_magics(CudaMagics(shell))
