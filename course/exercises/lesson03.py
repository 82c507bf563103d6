"""What marks the exercises of lesson 3."""

import anywarp as aw
import numpy as np
from anywarp.exercises import exercise, expect


@exercise(
    hint="Some threads lie outside the image. Compare the row and the column with image.shape first."
)
def brighten(kernel):
    pixels = np.random.default_rng(1).integers(256, size=(40, 70))
    image = aw.asarray(pixels.astype(np.uint8))
    kernel[(5, 3), (16, 16)](image, 60)
    expect(
        image,
        np.minimum(pixels + 60, 255),
        hint="A byte wraps around after 255. Use min(..., 255) before storing.",
    )
