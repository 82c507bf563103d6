"""Runs a command, and all that it starts, within limits of time and memory."""

import contextlib
import os
import signal
import subprocess
import time
from pathlib import Path

_SECONDS_BETWEEN_LOOKS = 0.05


def _resident_bytes(session: int) -> dict[int, int]:
    """Return them for each process of a session. A limit on addresses would count what kernels only reserve."""
    found = {}
    for name in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError):
            if os.getsid(int(name)) == session:
                found[int(name)] = int(Path("/proc", name, "statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")
    return found


def run_limited(command: list[str], folder: str, environment: dict[str, str], seconds: float, megabytes: int) -> str:
    """Return how it ended, in words. It has no input or output, and leaves no process behind."""
    nothing, deadline = subprocess.DEVNULL, time.monotonic() + seconds
    with subprocess.Popen(
        command, cwd=folder, env=environment, stdin=nothing, stdout=nothing, stderr=nothing, start_new_session=True
    ) as process:
        try:
            while (status := process.poll()) is None:
                if time.monotonic() > deadline:
                    return f"It was stopped at the time limit of {seconds:g} s."
                if sum(_resident_bytes(process.pid).values()) > megabytes << 20:
                    return f"It was stopped at the memory limit of {megabytes} MiB."
                time.sleep(_SECONDS_BETWEEN_LOOKS)
        finally:
            for member in _resident_bytes(process.pid):
                with contextlib.suppress(OSError):
                    os.kill(member, signal.SIGKILL)
    return f"It ended early, with {f'signal {-status}' if status < 0 else f'status {status}'}."
