"""Runs a cell under the checker or the profiler, and shows the report in place."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from IPython.display import publish_display_data

from anywarp.notebook.failure import CellError
from anywarp.notebook.live_output import run_live


@contextmanager
def _report_folder() -> Iterator[tuple[Path, list[str]]]:
    """Yield a folder, and the options that write a report there. It is shown even after a failure."""
    with tempfile.TemporaryDirectory(prefix="anywarp-") as name:
        folder = Path(name)
        try:
            yield folder, [f"--{form}={folder / form}" for form in ("text", "html", "json")]
        finally:
            if (folder / "html").exists():
                text, page = ((folder / form).read_text("utf-8", "replace") for form in ("text", "html"))
                publish_display_data({"text/plain": text, "text/html": page[page.index("<section") :]})  # type: ignore[no-untyped-call, unused-ignore]


def run_checked(command: list[str], arguments: list[str], stdin: IO[bytes]) -> None:
    """Run `command`, an ``anywarp check``."""
    with _report_folder() as (folder, outputs):
        try:
            run_live([*command, *outputs, "--", *arguments], stdin)
        except CellError:
            found = json.loads((folder / "json").read_bytes())["findings"] if (folder / "json").exists() else []
            if kinds := dict.fromkeys(finding["kind"] for finding in found if finding["severity"] == "error"):
                raise CellError(f"the check failed with {', '.join(kinds)}") from None
            raise


def run_profiled(command: list[str], arguments: list[str], stdin: IO[bytes], latest: Path) -> None:
    """Run `command`, an ``anywarp profile``, and keep its JSON as `latest`."""
    with _report_folder() as (folder, outputs):
        run_live([*command, *outputs, "--", *arguments], stdin)
        shutil.copyfile(folder / "json", latest)
