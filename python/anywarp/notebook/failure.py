"""How a cell fails."""


class CellError(Exception):
    """Marks the cell as failed, with one line in place of a Python traceback."""

    def _render_traceback_(self) -> list[str]:
        return [f"anywarp: {self}"]
