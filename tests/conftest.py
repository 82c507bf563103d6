import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest
from anywarp._commands import program

ROOT = Path(__file__).resolve().parents[1]


def command(*words, name="anywarp", env=None, timeout=300, **options):
    options.setdefault("input", "" if options.get("text", True) else b"")
    options.setdefault("text", True)
    words = [program(name), *map(str, words)]
    return subprocess.run(
        words, capture_output=True, check=False, timeout=timeout, env={**os.environ, **(env or {})}, **options
    )


@cache
def devices():
    listing = command("devices").stdout.splitlines()
    return sorted({line.split(":")[0] for line in listing if not line.startswith(" ")})


def instruction_sets():
    return [
        name
        for name in ("avx512", "avx2", "sse2")
        if name in command("doctor", env={"ANYWARP_CPU_ISA": name}).stdout.split()
    ]


def pytest_configure(config):
    config.addinivalue_line("markers", "cpu: needs the CPU back end")
    for name in [name for name in os.environ if name.startswith("ANYWARP_") and name != "ANYWARP_NVCC"]:
        del os.environ[name]
    # Tests share a cache of their own, and notebook kernels are this environment's.
    os.environ["ANYWARP_CACHE"] = str(ROOT / "build" / "test-cache")
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"


def pytest_runtest_setup(item):
    if item.get_closest_marker("cpu") and "cpu" not in devices():
        pytest.skip("built without the CPU back end")


def pytest_generate_tests(metafunc):
    if "device" in metafunc.fixturenames:
        metafunc.parametrize("device", devices())


class Folder:
    """A folder of source files, in which commands run."""

    def __init__(self, path):
        self.path = path

    def write(self, name, text):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    def run(self, *words, device="cpu", **options):
        return command("run", "--device", device, *words, cwd=self.path, **options)

    def run_source(self, source, *words, **options):
        self.write("main.cu", source)
        return self.run("main.cu", *words, **options)

    def nvcc(self, *words):
        return command(*words, name="anywarp-nvcc", cwd=self.path)


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)
