"""The ``anywarp`` and ``anywarp-nvcc`` scripts, which hand over to the native programs in this package."""

import os
import signal
import sys
from importlib import import_module

# Those that are Python's. The others start sooner without their modules.
_VERBS = {
    "python": ("compat._launching", "python"),
    "kernel": ("compat._launching", "kernel"),
    "course": ("_course", "main"),
    "mark": ("exercises._marking", "main"),
}


def native_folder() -> str:
    """Return the folder of what was compiled."""
    # In an editable install this file stays among the sources, and what was built is on the search path.
    for folder in (os.path.dirname(__file__), *(os.path.join(entry, "anywarp") for entry in sys.path)):
        if os.path.exists(os.path.join(folder, "bin", "anywarp")):
            return folder
    raise ImportError("this copy of anywarp has not been built; run `make`, or install it with pip")


def program(name: str) -> str:
    """Return the path of one of the native programs."""
    return os.path.join(native_folder(), "bin", name)


def _become(name: str) -> None:
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(program(name), [name, *sys.argv[1:]])


def main() -> None:
    """Run ``anywarp``."""
    if sys.argv[1:] and sys.argv[1] in _VERBS:
        module, function = _VERBS[sys.argv[1]]
        getattr(import_module(f"anywarp.{module}"), function)(sys.argv[2:])
    else:
        _become("anywarp")


def nvcc() -> None:
    """Run ``anywarp-nvcc``."""
    _become("anywarp-nvcc")
