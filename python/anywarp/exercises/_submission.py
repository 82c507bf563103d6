"""Marks one submission, as a process of its own: ``python -m anywarp.exercises._submission EXERCISES FILE OUT``.

Each mark is a line of JSON in OUT as soon as it is known, as the process may be stopped at any time.
"""

import dataclasses
import json
import re
import runpy
import sys
from pathlib import Path
from typing import Any

from anywarp._module import Module
from anywarp.exercises._exercise import Exercise, Mark

_LARGEST_FILE = 64 << 20


def load_exercises(path: Path) -> list[Exercise]:
    """Run a teacher's file. It, and a notebook that imports it, can import what lies beside it or beside its folder."""
    sys.path[:0] = [str(path.parent), str(path.parent.parent)]
    return [value for value in runpy.run_path(str(path)).values() if isinstance(value, Exercise)]


def _run_notebook(text: str, names: dict[str, Any]) -> None:
    from IPython.core.interactiveshell import InteractiveShell  # noqa: PLC0415 - only notebooks need it

    cells = ["".join(cell["source"]) for cell in json.loads(text)["cells"] if cell["cell_type"] == "code"]
    shell: Any = InteractiveShell.instance()
    failures = [shell.run_cell(cell, store_history=True) for cell in ["%load_ext anywarp", *cells]]
    names.update(shell.user_ns)
    next((result for result in failures if not result.success), failures[0]).raise_error()


def _collect(path: Path, wanted: list[str], names: dict[str, Any]) -> None:
    """Fill `names` with what the submission defines, as far as it gets."""
    if path.stat().st_size > _LARGEST_FILE:
        raise ValueError(f"a submission may have {_LARGEST_FILE >> 20} MiB")
    raw = path.read_bytes()
    text = raw.decode("utf-16" if raw[:2] in {b"\xff\xfe", b"\xfe\xff"} else "utf-8-sig", errors="replace")
    if path.suffix.lower() == ".ipynb":
        _run_notebook(text, names)
    elif path.suffix.lower() == ".py":
        copy = Path("submission.py").resolve()  # Python kernels are read from their file, which so is in UTF-8.
        copy.write_text(text, encoding="utf-8", newline="")
        names.update(__name__="submission", __file__=str(copy))
        exec(compile(text, copy, "exec"), names)
    elif re.search(r"\bint\s+main\s*\(", text):
        names.update(dict.fromkeys(wanted, text))
    else:
        module = Module(text, file_name="submission.cu")
        names.update({name: module[name] for name in wanted if name in module.kernel_names})


def _main(exercises_path: str, submission: str, output: str) -> None:
    exercises, trouble = load_exercises(Path(exercises_path)), ""
    names: dict[str, Any] = {}
    with open(output, "w", encoding="utf-8", buffering=1) as lines:
        try:
            _collect(Path(submission), [one.name for one in exercises], names)
        except (Exception, SystemExit) as error:
            trouble = f" The file failed with {type(error).__name__}: {error}"
        for one in exercises:
            mark = (
                one(names[one.name]) if one.name in names else Mark(one.name, "failed", f"It is not defined.{trouble}")
            )
            lines.write(json.dumps(dataclasses.asdict(mark)) + "\n")


if __name__ == "__main__":
    _main(*sys.argv[1:])
