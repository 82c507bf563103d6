"""Kernels from CUDA C++ or OpenCL C source."""

import os
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

from anywarp import _core
from anywarp._core import Array, Device


class Module:
    """Device code, compiled for one device.

    ``module["name"]`` is a kernel, or a ``__device__`` or ``__constant__`` variable as an array.
    """

    def __init__(  # noqa: PLR0913
        self,
        source: str | os.PathLike[str],
        *,
        names: Sequence[str] = (),
        options: Sequence[str] | str = (),
        headers: Mapping[str, str] | None = None,
        device: Device | str | None = None,
        file_name: str | None = None,
        language: str = "cuda",
    ) -> None:
        """Compile `source`, which is text, or a `Path` to read.

        `names` are templates to instantiate, `options` nvcc's flags, and `headers` texts by the names that they are
        included by. `file_name` is what messages call the source. `language` is "cuda", which takes HIP's spellings
        too, or "opencl".
        """
        if language not in {"cuda", "opencl"}:
            raise ValueError(f"Module: the language is 'cuda' or 'opencl', not {language!r}")
        file_name = file_name or ("kernel.cl" if language == "opencl" else "kernel.cu")
        flags = shlex.split(options) if isinstance(options, str) else list(options)
        if not isinstance(source, str):
            file_name = os.fspath(source)
            flags.append("-I" + str(Path(source).resolve().parent).replace(",", "\\,"))
            source = Path(source).read_text(encoding="utf-8", errors="replace")
        listed = [names] if isinstance(names, str) else list(names)
        self._compiled = _core._Module.compile(
            source, file_name, listed, flags, dict(headers or {}), device, {}, _core._Dialect[language]
        )

    @property
    def device(self) -> Device:
        """The device that it was compiled for."""
        return self._compiled.device

    @property
    def kernel_names(self) -> list[str]:
        """The names of its kernels, with those of the templates that were instantiated."""
        return list(self._compiled.kernel_names())

    def __getitem__(self, name: str) -> _core.Kernel | Array:
        """Return a kernel or a variable."""
        return self._compiled.variable(name) if self._compiled.has_variable(name) else self._compiled.kernel(name)
