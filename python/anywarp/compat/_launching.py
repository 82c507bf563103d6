"""``anywarp python`` and ``anywarp kernel install``."""

import argparse
import json
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path


def python(words: list[str]) -> None:
    """Become Python, with these arguments and the drop-in imports."""
    options = words[: next((i for i, word in enumerate(words) if word in {"-", "-c", "-m"} or word[:1] != "-"), None)]
    if blocking := [word for word in options if re.fullmatch("-[A-Za-z]*[EIS][A-Za-z]*", word) and word[1] not in "WX"]:
        sys.exit(f"anywarp: with {blocking[0]}, Python would start without the drop-in imports")
    if words[len(options) :][:1] in ([], ["-"]) and not {"-h", "--help", "-V", "--version", "-i"} & set(options):
        _keep_standard_input()
    startup = str(Path(__file__).with_name("_startup"))
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [startup, os.environ.get("PYTHONPATH")]))
    os.execv(sys.executable, [sys.executable, *words])


def _keep_standard_input() -> None:
    """Put a script that comes through a pipe in a file, where a kernel's source can be read again."""
    if not sys.stdin.isatty() and not sys.stdin.seekable():
        with tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(sys.stdin.buffer, copy)
            copy.seek(0)
            os.dup2(copy.fileno(), 0)


def kernel(words: list[str]) -> None:
    """Register this environment with Jupyter, as a kernel with the drop-in imports and the magics."""
    parser = argparse.ArgumentParser("anywarp kernel", description=kernel.__doc__)
    parser.add_argument("action", choices=["install"])
    parser.add_argument("--name", default="anywarp", help="what notebooks call it")
    parser.add_argument("--display-name", default="Python (anywarp)", help="what menus call it")
    place = parser.add_mutually_exclusive_group()
    place.add_argument("--user", action="store_true", help="for this user, which is the default")
    place.add_argument(
        "--sys-prefix", dest="prefix", action="store_const", const=sys.prefix, help="in this environment"
    )
    place.add_argument("--prefix", help="under this folder, such as /usr/local for all users")
    options = parser.parse_args(words)
    try:
        import ipykernel  # noqa: F401, PLC0415
        from jupyter_client.kernelspec import KernelSpecManager  # noqa: PLC0415
    except ImportError:
        sys.exit("anywarp: Jupyter's kernel is not in this environment; `pip install ipykernel` adds it")
    launch = ["-m", "ipykernel_launcher", "-f", "{connection_file}", "--IPKernelApp.extra_extensions=anywarp"]
    spec = {
        "argv": [sys.executable, "-m", "anywarp", "python", *launch],
        "display_name": options.display_name,
        "language": "python",
    }
    with tempfile.TemporaryDirectory() as scratch:
        (folder := Path(scratch, "kernel")).mkdir()
        (folder / "kernel.json").write_text(json.dumps(spec, indent=1), encoding="utf-8")
        try:
            made = KernelSpecManager().install_kernel_spec(
                str(folder), options.name, not options.prefix, prefix=options.prefix
            )
        except (OSError, ValueError) as error:
            sys.exit(f"anywarp: the kernel was not registered: {error}")
    print(f'anywarp: Jupyter now has the kernel "{options.display_name}", in {made}', file=sys.stderr)
