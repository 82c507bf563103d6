"""Random arrays on the current device. One seed gives the same bits on every device; they are not NumPy's."""

import hashlib
import operator
import secrets
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from anywarp import _core
from anywarp._core import Array
from anywarp._types import Like

_Size: TypeAlias = int | Sequence[int] | None


def _shape(size: _Size, *parameters: Like) -> int | Sequence[int]:
    return np.broadcast_shapes(*map(np.shape, parameters)) if size is None else size


class Generator:
    """A stream of random numbers, with the methods of NumPy's."""

    def __init__(self, seed: int | None = None) -> None:
        """Start from `seed`, or from the system's entropy."""
        self.seed(seed)

    def seed(self, seed: int | None = None) -> None:
        """Start again."""
        key = secrets.randbits(64) if seed is None else operator.index(seed)
        if key < 0:
            raise ValueError(f"a seed cannot be negative, and got {key}")
        if key >> 64:
            key = int.from_bytes(hashlib.sha256(hex(key).encode()).digest()[:8], "little")
        self._stream = _core._Generator(key)

    def random(self, size: _Size = None, dtype: DTypeLike = np.float64) -> Array:
        """Draw evenly from 0 up to 1, without 1."""
        return self._stream.uniform(_shape(size), dtype)

    def uniform(self, low: Like = 0.0, high: Like = 1.0, size: _Size = None, dtype: DTypeLike = np.float64) -> Array:
        """Draw evenly from `low` up to `high`."""
        return self.random(_shape(size, low, high), dtype) * (high - low) + low  # type: ignore[operator, unused-ignore]

    def standard_normal(self, size: _Size = None, dtype: DTypeLike = np.float64) -> Array:
        """Draw from the normal distribution of mean 0 and deviation 1."""
        return self._stream.normal(_shape(size), dtype)

    def normal(self, loc: Like = 0.0, scale: Like = 1.0, size: _Size = None, dtype: DTypeLike = np.float64) -> Array:
        """Draw from a normal distribution."""
        return self.standard_normal(_shape(size, loc, scale), dtype) * scale + loc

    def exponential(self, scale: Like = 1.0, size: _Size = None, dtype: DTypeLike = np.float64) -> Array:
        """Draw from the exponential distribution of mean `scale`."""
        return self._stream.exponential(_shape(size, scale), dtype) * scale

    def integers(
        self, low: int, high: int | None = None, size: _Size = None, dtype: DTypeLike = np.int64, endpoint: bool = False
    ) -> Array:
        """Draw integers from `low` up to `high`, or from 0 up to `low`."""
        low, high = (0, low) if high is None else (low, high)
        return self._stream.integers(_shape(size), low, operator.index(high) - (not endpoint), dtype)

    def permutation(self, x: Like) -> Array:
        """Return the numbers below `x`, or the rows of an array, in a random order."""
        x = _core.arange(x) if np.ndim(x) == 0 else _core.asarray(x)
        return x[self._stream.permutation(len(x), x.device)]

    def shuffle(self, x: Array) -> None:
        """Put the rows of `x` in a random order."""
        x[...] = self.permutation(x)

    def choice(self, a: Like, size: _Size = None, replace: bool = True, p: Like | None = None) -> Array:
        """Draw numbers below `a`, or rows of an array, evenly or with the probabilities `p`."""
        a = _core.arange(a) if np.ndim(a) == 0 else _core.asarray(a)
        count = int(np.prod(_shape(size)))
        if not replace and count > len(a):
            raise ValueError(f"choice: {len(a)} items have no {count} different ones")
        with a.device:
            if p is None:
                return a[
                    self.integers(len(a), size=size)
                    if replace
                    else self.permutation(len(a))[:count].reshape(_shape(size))
                ]
            p = _core.asarray(p, np.float64)
            if p.shape != (len(a),) or _core.min(p) < 0 or not abs(_core.sum(p) - 1) < 1e-6:
                raise ValueError(f"choice: p must be {len(a)} probabilities that add up to 1")
            if not replace:  # Each item arrives after an exponential wait, and the first to arrive are taken.
                return a[_core.argsort(self.exponential(1 / p))[:count].reshape(_shape(size))]
            totals = _core.cumulative_sum(p)
            return a[_core.searchsorted(totals / totals[-1], self.random(size), "right")]


def default_rng(seed: int | Generator | None = None) -> Generator:
    """Return a new generator, or the one given."""
    return seed if isinstance(seed, Generator) else Generator(seed)


_shared = Generator()
seed, random, uniform, normal, exponential = (
    _shared.seed,
    _shared.random,
    _shared.uniform,
    _shared.normal,
    _shared.exponential,
)
standard_normal, randint, choice = _shared.standard_normal, _shared.integers, _shared.choice
permutation, shuffle = _shared.permutation, _shared.shuffle


def rand(*shape: int, dtype: DTypeLike = np.float64) -> Array:
    """Draw evenly from 0 up to 1."""
    return random(shape, dtype)


def randn(*shape: int, dtype: DTypeLike = np.float64) -> Array:
    """Draw from the standard normal distribution."""
    return standard_normal(shape, dtype)
