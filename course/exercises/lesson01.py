"""What marks the exercises of lesson 1."""

import anywarp as aw
import numpy as np
from anywarp.exercises import Mistake, exercise, expect

SPIN = """__global__ void spin(float* x, int turns) {
  float v = *x;
  for (int i = 0; i < turns; ++i) v = v * 0.5f + 1;
  *x = v;
}"""


@exercise(
    hint="Count all 256 values once, and add the slice of the capitals to that of the small letters.",
    launches=20,
)
def letter_counts(answer):
    text = b"Many hands make light work; a Quick Zebra judges five boxes. " * 20
    found = answer(aw.asarray(np.frombuffer(text, np.uint8)))
    expect(found, [text.lower().count(letter) for letter in range(97, 123)])


@exercise(
    hint="`work()` returns before the device is done. Wait with aw.synchronize() before reading the clock.",
    checked=False,
)
def stopwatch(answer):
    spin, x, start, stop = (
        aw.Module(SPIN)["spin"],
        aw.zeros(1, aw.float32),
        aw.Event(),
        aw.Event(),
    )

    def work():
        start.record()
        spin[1, 1](x, 100_000_000)
        stop.record()

    spin[1, 1](x, 1)
    aw.synchronize()
    seconds = answer(work)
    if seconds < (needed := stop.seconds_since(start)) * 0.9:
        raise Mistake(
            f"Your clock shows {seconds:.6f} s, and the device needed {needed:.6f} s."
        )
