"""How Python kernels fail."""

from typing import ClassVar

from anywarp import _core


class TypingError(_core.CompileError):  # type: ignore[misc]
    """A function cannot be translated. `filename` and `lineno` say where."""

    raised_as: ClassVar[type["TypingError"]]
    """The subclass to raise: beside the real Numba, one that is its `TypingError` too."""
    filename = ""
    lineno = 0

    def _render_traceback_(self) -> list[str]:
        return f"TypingError: {self}".splitlines()


TypingError.raised_as = TypingError


class CudaAPIError(_core.LaunchError):  # type: ignore[misc]
    """A launch that a GPU's driver would refuse."""

    code = 1
