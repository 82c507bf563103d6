"""Runs launches under the profiler."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from anywarp import _core


class _Record(dict[str, Any]):
    """An object of the JSON, whose fields are attributes too."""

    def __getattr__(self, name: str) -> Any:  # noqa: ANN401
        try:
            return self[name]
        except KeyError:
            raise AttributeError(f"this record has no {name!r}; what a device cannot tell is absent") from None


class ProfileReport:
    """What the profiler found. It is there once its ``with`` block has ended."""

    def __init__(self, text: str = "", before: str = "") -> None:
        """Take what `to_json` gave."""
        self._text, self._before = text, before

    def to_json(self) -> str:
        """Return what ``anywarp profile --json`` would write."""
        if not self._text:
            raise RuntimeError("the profile is there only after its `with` block")
        return self._text

    @property
    def launches(self) -> list[Any]:
        """One record for each launch, with the fields of the JSON."""
        return list(json.loads(self.to_json(), object_hook=_Record).launches)

    @property
    def copies(self) -> list[Any]:
        """One record for each copy and fill."""
        return list(json.loads(self.to_json(), object_hook=_Record).copies)

    def to_html(self) -> str:
        """Return the pictures, as a page that needs nothing else."""
        return (
            '<!doctype html>\n<meta charset="utf-8">\n<meta name="color-scheme" content="light dark">\n'
            + self._repr_html_()
        )

    def to_trace(self) -> str:
        """Return the timeline, for Perfetto."""
        return str(_core._render_profile(self.to_json(), "trace", ""))

    def compare(self, before: "ProfileReport") -> "ProfileReport":
        """Return a report that shows this one beside an earlier one."""
        return ProfileReport(self.to_json(), before.to_json())

    def __repr__(self) -> str:
        """Show the tables, the advice and the hot lines."""
        return str(_core._render_profile(self._text, "text", self._before)) if self._text else "<an unfinished profile>"

    def _repr_html_(self) -> str:
        return str(_core._render_profile(self.to_json(), "html", self._before))


@contextmanager
def profile(
    device: _core.Device | str | None = None,
    *,
    gpu: str | None = None,
    replay: bool = False,
    exact: bool = False,
    library: bool = False,
) -> Iterator[ProfileReport]:
    """Profile the launches of a ``with`` block on `device`, or on the current one.

    `gpu` is "T4", "A100" or "H100", for the bounds and the advice. On a GPU, `replay` adds the counts from the CPU.
    `exact` counts every block of a long launch, and `library` includes the kernels of array functions.
    """
    report = ProfileReport()
    _core._start_profiling(device, exact, library, replay, gpu or "")
    try:
        yield report
    finally:
        report._text = _core._stop_profiling()
