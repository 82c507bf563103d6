"""Keeps the last texts that were compiled, as by `exec`, for kernels that are defined in them and have no file."""

import os
import sys
from collections import deque
from typing import Any

TEXTS: deque[bytes] = deque(maxlen=4096)  # Importing a large library compiles hundreds.


def _note(event: str, arguments: tuple[Any, ...]) -> None:
    if event != "compile" or not isinstance(text := arguments[0], bytes):
        return
    if (b"def " in text or b"lambda" in text) and not os.path.isfile(str(arguments[1])):
        TEXTS.appendleft(text)


sys.addaudithook(_note)
