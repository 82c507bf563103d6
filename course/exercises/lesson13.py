"""What marks the exercises of lesson 13."""

import anywarp as aw
import numpy as np
from anywarp.exercises import Mistake, exercise, expect

CHOICES = {
    "Fortran": ("directives", "It is large, and must stay one code for CPUs too."),
    "Fourier": ("library", "Somebody has written and tuned that already."),
    "particle": (
        "portable kernels",
        "It is new, so it can be shaped freely, but one maker's language will not do.",
    ),
    "NumPy": ("arrays", "It is in Python, and works on whole arrays already."),
}


@exercise(
    hint="First take the fee from each withdrawal with aw.where. Then one aw.cumsum is left.",
    launches=8,
)
def balances(answer):
    payments = np.random.default_rng(1).integers(-50, 60, 200).astype(float)
    expect(answer(aw.asarray(payments)), np.cumsum(payments - (payments < 0)))


@exercise(checked=False)
def choices(answers):
    for word, (right, hint) in CHOICES.items():
        given = next((choice for case, choice in answers.items() if word in case), "")
        if given.strip().lower() != right:
            raise Mistake(
                f"The tree does not lead to {given!r} for the {word} case.", hint
            )
