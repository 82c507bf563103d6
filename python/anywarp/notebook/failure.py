"""How a cell fails."""

from collections.abc import Iterator
from contextlib import contextmanager


class CellError(Exception):
    """Marks the cell as failed, with one line in place of a Python traceback."""

    def _render_traceback_(self) -> list[str]:
        return [f"anywarp: {self}"]


class HelpShown(Exception):  # noqa: N818 - no error
    """The line asked for ``--help``, so the magic has nothing more to do."""


@contextmanager
def without_tracebacks() -> Iterator[None]:
    """End a magic quietly after its help, and with one line after an interruption or a failure of the system."""
    try:
        yield
    except HelpShown:
        pass
    except KeyboardInterrupt:
        raise CellError("interrupted") from None
    except OSError as error:
        raise CellError(str(error)) from None
