"""Runs a cell under the checker, and shows the findings in place."""

import json
import tempfile
from pathlib import Path
from typing import IO

from IPython.display import publish_display_data

from anywarp.notebook.failure import CellError
from anywarp.notebook.live_output import run_live


def _show(folder: Path) -> list[str]:
    """Return the kinds of the errors."""
    if not (folder / "html").exists():  # It is written last.
        return []
    text, page, report = ((folder / name).read_text("utf-8", "replace") for name in ("text", "html", "json"))
    publish_display_data({"text/plain": text, "text/html": page[page.index("<section") :]})  # type: ignore[no-untyped-call, unused-ignore]
    return [finding["kind"] for finding in json.loads(report)["findings"] if finding["severity"] == "error"]


def run_checked(command: list[str], arguments: list[str], stdin: IO[bytes]) -> None:
    """Run `command`, an ``anywarp check``. What it finds is shown even if it is interrupted."""
    with tempfile.TemporaryDirectory(prefix="anywarp-") as name:
        folder = Path(name)
        try:
            run_live(
                [*command, *(f"--{form}={folder / form}" for form in ("text", "html", "json")), "--", *arguments], stdin
            )
        except (CellError, KeyboardInterrupt):
            if kinds := _show(folder):
                raise CellError(f"the check failed with {', '.join(dict.fromkeys(kinds))}") from None
            raise
        _show(folder)
