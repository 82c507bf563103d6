"""What marks the exercises of lesson 8."""

import re

from anywarp.exercises import Mistake, exercise, run_program


@exercise(
    hint="Record an event in `first`, and make `second` wait for it. The host must wait for `second` before it prints."
)
def pipeline(source):
    if (printed := run_program(source).strip()) != "4950":
        raise Mistake(f"It prints {printed!r}, and should print 4950.")
    if "cudaStreamWaitEvent" not in re.sub("//.*", "", source):
        raise Mistake("It is right, but it orders the kernels without an event.")
