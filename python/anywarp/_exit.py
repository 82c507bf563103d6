"""What happens when the interpreter ends."""

import atexit
import sys

from anywarp import _core


@atexit.register
def _finish() -> None:
    """Let kernels end, print, and report their faults, unless the user has asked to stop."""
    if not isinstance(getattr(sys, "last_value", None), KeyboardInterrupt):
        try:
            _core._finish()
        except _core.KernelError as error:
            print(f"anywarp: {error}", file=sys.stderr)
