"""A wheel works away from the checkout."""

import re
import subprocess
import sys
import venv
from pathlib import Path

import numpy as np
from conftest import ROOT


def test_a_wheel_runs_the_example(tmp_path):
    # ccache makes this quick, as the build folder is as deep as make's, and has its settings.
    shared = r"^(CMAKE_CXX_COMPILER|ANYWARP_CPU|ANYWARP_WARNINGS_AS_ERRORS):\w+(=.*)"
    settings = re.findall(shared, (ROOT / "build/CMakeCache.txt").read_text(), re.MULTILINE)
    options = ["-Cbuild-dir=build-wheel", *(f"-Ccmake.define.{name}{value}" for name, value in settings)]
    pip = [sys.executable, "-m", "pip", "-q"]
    subprocess.run(
        [*pip, "wheel", "--no-build-isolation", "--no-deps", *options, "-w", tmp_path, ROOT],
        check=True,
    )
    home = tmp_path / "an environment"
    venv.create(home)
    subprocess.run([*pip, "--python", home / "bin/python", "install", "--no-deps", *tmp_path.glob("*.whl")], check=True)
    for part in Path(np.__file__).parents[1].glob("numpy*"):  # So that the test needs no network.
        (next(home.glob("lib/*/site-packages")) / part.name).symlink_to(part)

    (tmp_path / "example.cu").write_text((ROOT / "examples/mandelbrot.cu").read_text())
    environment = {"PATH": "/usr/bin:/bin", "HOME": str(tmp_path)}
    done = subprocess.run(
        [home / "bin/anywarp", "run", "example.cu"],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.stdout.endswith("the set's area is about 1.52\n"), done.stderr
    script = "import anywarp as aw; print(aw.arange(5).sum())"
    assert subprocess.check_output([home / "bin/python", "-c", script], cwd=tmp_path, env=environment) == b"10\n"
    for library in home.glob("lib/*/site-packages/anywarp/lib/libanywarp*"):
        needs = subprocess.check_output(["ldd", library], text=True)
        assert [word for word in ("LLVM", "clang", "not found", str(ROOT)) if word in needs] == []
