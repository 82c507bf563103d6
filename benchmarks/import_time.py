"""How long a fresh Python takes to import anywarp, beside NumPy."""

import statistics
import subprocess
import sys

STATEMENTS = ("import numpy", "import anywarp", "import anywarp; anywarp.zeros")
TIMED = "import time; start = time.perf_counter(); {}; print(time.perf_counter() - start)"

rounds = [
    [float(subprocess.check_output([sys.executable, "-c", TIMED.format(s)])) for s in STATEMENTS] for _ in range(15)
]
medians = [statistics.median(runs) for runs in zip(*rounds, strict=True)]
for statement, seconds in zip(STATEMENTS, medians, strict=True):
    print(f"{statement:32}{1e3 * seconds:6.1f} ms  {seconds / medians[0]:.2f} of NumPy's")
