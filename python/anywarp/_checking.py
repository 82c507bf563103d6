"""Runs launches under the checker."""

import json
import os
import sys
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from types import TracebackType
from typing import Any

from anywarp import _core


@dataclass(frozen=True)
class Location:
    """A place in the source, and what happened there."""

    file: str
    line: int
    column: int
    label: str
    text: str


@dataclass(frozen=True)
class Finding:
    """One mistake. `count` says how often it was hit, and `severity` is "error" or "warning".

    In an MPI job of several processes, `ranks` holds the one that made it.
    """

    kind: str
    severity: str
    message: str
    help: str
    count: int
    launch: str
    locations: tuple[Location, ...]
    ranks: Sequence[int] = ()


class CheckReport:
    """What the checker found. It is whole once its ``with`` block has ended."""

    def __init__(self) -> None:
        """Start with no finding."""
        self._found: list[dict[str, Any]] = []

    @property
    def findings(self) -> list[Finding]:
        """The errors and the warnings, in the order found."""
        return [
            Finding(**{**one, "locations": tuple(Location(**at) for at in one["locations"])}) for one in self._found
        ]

    @property
    def errors(self) -> list[Finding]:
        """The findings that are errors."""
        return [finding for finding in self.findings if finding.severity == "error"]

    def to_json(self) -> str:
        """Return what ``anywarp check --json`` would write."""
        return json.dumps({"version": 1, "findings": self._found}, indent=2)

    def __repr__(self) -> str:
        """Show the findings with their source lines."""
        return str(_core._findings_as_text(self.to_json()))

    def _repr_html_(self) -> str:
        return str(_core._findings_as_html(self.to_json()))


class CheckError(RuntimeError):
    """The checker found errors, which `report` holds."""

    def __init__(self, report: CheckReport) -> None:
        """Take the report as the message."""
        super().__init__(report)
        self.report = report

    def __str__(self) -> str:
        """Show the report."""
        return f"\n{self.report}"

    def _render_traceback_(self) -> list[str]:
        return str(self.report).splitlines()


_lock = threading.RLock()
_open: list["check"] = []


class check:  # noqa: N801 - it is used like a function
    """Checks every launch in a ``with`` block, and at its end raises `CheckError` if there were errors.

    `suppress` is rules such as ``"data-race vendor/*"``, or `Path`s of files of them. With `library`, the kernels of
    array functions on the CPU device are checked too. In nested blocks, a finding goes to the innermost.
    """

    def __init__(
        self, *, suppress: Sequence[str | os.PathLike[str]] | str | os.PathLike[str] = (), library: bool = False
    ) -> None:
        """Read the rules."""
        self._library = library
        self._report = CheckReport()
        self._suppressions = _core._Suppressions()
        for rules in [suppress] if isinstance(suppress, str | os.PathLike) else suppress:
            if isinstance(rules, str):
                self._suppressions.add(rules, "suppress")
            else:
                self._suppressions.add(Path(rules).read_text(encoding="utf-8", errors="replace"), os.fspath(rules))

    def _collect(self) -> None:
        try:
            _core.synchronize()
        finally:
            self._report._found += json.loads(_core._take_findings(self._suppressions))["findings"]

    def __enter__(self) -> CheckReport:
        """Start checking."""
        with _lock:
            if _open:
                _open[-1]._collect()
            else:
                _core._start_checking()
            _open.append(self)
            _core._check_library(self._library)
        self._report = CheckReport()
        return self._report

    def _leave(self) -> None:
        with _lock:
            try:
                self._collect()
            finally:
                _open.remove(self)
                if _open:
                    _core._check_library(_open[-1]._library)
                else:
                    _core._stop_checking()

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        """Stop checking, and tell what was found. An exception on its way out gets the findings as a note."""
        self._leave()
        if error is not None and self._report.findings:
            error.add_note(str(self._report))
        elif self._report.errors:
            raise CheckError(self._report)
        elif self._report.findings:
            print(self._report, file=sys.stderr)
