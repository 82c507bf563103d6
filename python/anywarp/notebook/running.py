"""Builds and runs a cell's program: plainly, checked, timed, or under a profiler."""

import argparse
import glob
import os
import shutil
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from IPython.core.magics.execution import TimeitResult

from anywarp._commands import program
from anywarp.notebook.checking import run_checked
from anywarp.notebook.failure import CellError
from anywarp.notebook.live_output import check_status, run_live
from anywarp.notebook.options import split_compiler_flags, split_words

_TIMING_RUNS = 7
_PROFILER_FOLDERS = ("/usr/local/cuda/bin", "/opt/nvidia/nsight-compute/*", "/opt/nvidia/nsight-systems/*/bin")


@contextmanager
def _standard_input(options: argparse.Namespace) -> Iterator[IO[bytes]]:
    if options.input is not None and options.input_file is not None:
        raise CellError("give --input or --input-file, not both")
    with open(options.input_file, "rb") if options.input_file is not None else tempfile.TemporaryFile() as file:
        if options.input is not None:
            file.write(options.input.replace("\\n", "\n").removesuffix("\n").encode() + b"\n")
            file.seek(0)
        yield file


def _build(command: list[str], output: Path) -> tuple[str, dict[str, str]]:
    """Return the device that the program is for, and the environment that gives it that device."""
    done = subprocess.run(
        [*command, "--no-run", "-o", str(output)],
        capture_output=True,
        text=True,
        errors="backslashreplace",
        check=False,
    )
    sys.stderr.write(done.stderr)
    check_status(done.returncode)
    if not output.exists() or not done.stdout:
        raise CellError("--timeit and --profile need flags that build a program")
    device, *settings = done.stdout.splitlines()
    return device, {**os.environ, **dict(setting.split("=", 1) for setting in settings)}


def _time(command: list[str], stdin: IO[bytes], environment: dict[str, str]) -> None:
    def once() -> None:
        os.lseek(stdin.fileno(), 0, os.SEEK_SET)
        done = subprocess.run(
            command, stdin=stdin, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, env=environment, check=False
        )
        if done.stderr not in shown:
            shown.add(done.stderr)
            sys.stderr.write(done.stderr.decode(errors="backslashreplace"))
        check_status(done.returncode)

    shown: set[bytes] = set()
    once()  # The first run compiles kernels.
    timer = timeit.Timer(once)
    loops, _ = timer.autorange()
    runs = timer.repeat(_TIMING_RUNS, loops)
    print(TimeitResult(loops, _TIMING_RUNS, min(runs) / loops, max(runs) / loops, runs, 0, 3))  # type: ignore[no-untyped-call]


def _profiler_command(options: argparse.Namespace) -> list[str]:
    folders = [os.environ.get("PATH", ""), *(found for pattern in _PROFILER_FOLDERS for found in glob.glob(pattern))]
    path = shutil.which(options.profiler, path=os.pathsep.join(folders))
    if path is None:
        raise CellError(f"the profiler {options.profiler} was not found; install it, or add its folder to PATH")
    return [path, *split_words(options.profiler_args)]


def build_and_run(root: Path, sources: list[Path], include_folders: list[Path], options: argparse.Namespace) -> None:
    """Do what the options of a ``%%cuda`` or ``%cuda_group_run`` ask, with these files under `root`."""
    if options.check and (options.timeit or options.profile):
        raise CellError("--check goes with neither --timeit nor --profile")
    if options.suppress and not options.check:
        raise CellError("--suppress needs --check")
    command = [program("anywarp"), "check" if options.check else "run", "--source-root", str(root)]
    command += split_compiler_flags(options.compiler_args)
    command += [f"--suppress={options.suppress}"] if options.suppress else []
    command += [f"--device={options.device}"] if options.device and not options.check else []
    command += ["-I" + str(folder).replace(",", "\\,") for folder in include_folders]
    command += map(str, sources)
    arguments = split_words(options.args or "")
    with _standard_input(options) as stdin:
        if options.check:
            run_checked(command, arguments, stdin)
            return
        if not options.timeit and not options.profile:
            run_live([*command, "--", *arguments], stdin)
            return
        with tempfile.TemporaryDirectory(prefix="anywarp-") as folder:
            built = Path(folder, "cell")
            device, environment = _build(command, built)
            if options.timeit:
                _time([str(built), *arguments], stdin, environment)
                print(f"anywarp: that is the whole program's time on {device}, start-up included", file=sys.stderr)
            elif device.startswith("cuda"):
                run_live([*_profiler_command(options), str(built), *arguments], stdin, environment)
            else:
                print(f"anywarp: {options.profiler} needs an NVIDIA GPU, so this run has no profile", file=sys.stderr)
                run_live([str(built), *arguments], stdin, environment)
