"""What the stand-ins share for kernels in CUDA C++: compiling, launching, and writing elementwise and reducing ones."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

import anywarp as aw
from anywarp import _core
from anywarp._core import Array, Device
from anywarp.cuda.translate.printing import identifier
from anywarp.cuda.translate.values import c_name

THREADS = 256
_COMPLEX = "#pragma once\n#include <anywarp/complex.cuh>\n"
_HEADERS = {
    "cupy/complex.cuh": _COMPLEX + "using anywarp::complex;\n",
    "pycuda-complex.hpp": _COMPLEX + "namespace pycuda { using namespace anywarp; }\n",
}


def c_type(dtype: DTypeLike) -> str:
    """Return C++'s name for a type of elements."""
    return c_name(np.dtype(dtype))


@contextmanager
def raising(ours: type[Exception], theirs: type[Exception], start: str = "") -> Iterator[None]:
    """Turn one of our errors into the one that another library has for it."""
    try:
        yield
    except ours as error:
        raise theirs(f"{start}{error}") from None


class Source:
    """CUDA C++, which is compiled for each device that it is used on."""

    def __init__(self, text: str, options: Sequence[str] = (), names: Sequence[str] = ()) -> None:
        self._text, self._options, self._names = text, list(options), [name for name in names if "<" in name]
        self._modules: dict[Device, aw.Module] = {}
        self._kernels: dict[tuple[Device, str], _core.Kernel] = {}

    def module(self, device: Device | None = None) -> aw.Module:
        if (device := device or Device()) not in self._modules:
            # Nothing here needs the flags that say which device to compile for.
            flags = [flag for flag in self._options if not flag.startswith(("-arch", "--gpu-arch", "-default-device"))]
            self._modules[device] = aw.Module(
                self._text, names=self._names, options=flags, headers=_HEADERS, device=device
            )
        return self._modules[device]

    def kernel(self, name: str, device: Device | None = None) -> _core.Kernel:
        if (key := (device or Device(), name)) not in self._kernels:
            self._kernels[key] = self.module(key[0])._compiled.kernel(name)._lenient()
        return self._kernels[key]

    def variable(self, name: str) -> Array:
        """Return the bytes of a variable."""
        return self.module()._compiled.variable(name).reshape(-1).view(np.uint8)


def refuse_host_arrays(values: Sequence[Any], remedy: str) -> None:
    """Raise for a NumPy array among `values`, or in a list among them, unless it is a single number or record."""
    for value in values:
        if isinstance(value, np.ndarray) and value.ndim > 0:
            raise TypeError(
                f"Unsupported type {type(value)}: an array on the host is mixed with the device's; {remedy}"
            )
        if type(value) in {list, tuple}:
            refuse_host_arrays(value, remedy)


@cache
def _generated(text: str, options: tuple[str, ...]) -> Source:
    words = set(re.findall(r"\w+", text))
    head = "#include <cuda_fp16.h>\n" * ("__half" in words)
    head += "#include <cupy/complex.cuh>\n#include <pycuda-complex.hpp>\n" * ("complex" in words)
    return Source(head + text, options)


class Generated:
    """A kernel that is written around a user's expressions."""

    def __init__(self, name: str, preamble: str, options: Sequence[str] | None) -> None:
        self.name, self._preamble, self._options = identifier(name), preamble, tuple(options or ())

    def _kernel(self, text: str, name: str, device: Device) -> _core.Kernel:
        return _generated(f"{self._preamble}\n{text}", self._options).kernel(name, device)

    def each(
        self,
        parameters: str,
        before: str,
        body: str,
        after: str,
        arguments: Sequence[Any],
        count: int,
        device: Device,
        stream: Any = None,
    ) -> None:
        """Run `body` for each `i` below `count`, which it knows as `_count`."""
        kernel = self._kernel(
            f"__global__ void {self.name}({parameters}, const long long _count) {{\n{before};\n"
            "const long long i = (long long)blockIdx.x * blockDim.x + threadIdx.x;\n"
            f"if (i < _count) do {{\n{body};\n}} while (false);\n{after};\n}}\n",
            self.name,
            device,
        )
        if count:
            kernel[-(-count // THREADS), THREADS, stream](*arguments, count)

    def reduce(
        self,
        parameters: str,
        definitions: str,
        arguments: Sequence[Any],
        rows: int,
        length: int,
        device: Device,
        stream: Any = None,
    ) -> None:
        """Reduce each of the rows. `definitions` gives what reduction.cuh asks for."""
        text = f"#define AW_NAME {self.name}\n#define AW_PARAMETERS {' '.join(parameters.split())}\n"
        kernel = self._kernel(f"{text}{definitions}\n#include <anywarp/reduction.cuh>\n", self.name, device)
        # A long row is cut into parts, and a second launch joins them.
        parts = max(1, min(length // (16 * THREADS), math.ceil(1024 / max(rows, 1))))
        threads = min(THREADS, max(32, 1 << (length - 1).bit_length()))
        with stream or device:
            room = aw.empty(rows * parts * 64 * (parts > 1), np.uint8)
            if rows:
                kernel[(rows, parts), threads](*arguments, room, length, False)
            if rows and parts > 1:
                kernel[rows, THREADS](*arguments, room, parts, True)


def macro(head: str, text: str) -> str:
    """Return a definition whose text may span lines."""
    return f"#define {head} " + " ".join(re.sub(r"//.*", "", text).split("\n")) + "\n"
