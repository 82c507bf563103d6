"""Einstein's notation, as one fused product and sum. It suits many small matrices; for large ones use `matmul`."""

import operator
import re
from functools import reduce

from anywarp import _core as aw
from anywarp._core import Array
from anywarp._types import Like

_TERM = r"[a-zA-Z]*(?:\.\.\.)?[a-zA-Z]*"


def _labels(term: str, rank: int) -> list[str]:
    """Name each axis. Those of an ellipsis are counted from its end, so that they broadcast."""
    before, dots, after = term.partition("...")
    unnamed = rank - len(before) - len(after)
    if unnamed < 0 or (unnamed > 0 and not dots):
        raise ValueError(f"einsum: {term!r} does not suit an array of {rank} dimensions")
    return [*before, *(f".{place:02}" for place in range(unnamed, 0, -1)), *after]


def _aligned(x: Array, labels: list[str], order: list[str]) -> Array:
    for label in dict.fromkeys(labels):
        while len(axes := [axis for axis, own in enumerate(labels) if own == label][:2]) == 2:
            if x.shape[axes[0]] != x.shape[axes[1]]:
                raise ValueError(f"einsum: the axes that {label!r} names in the shape {x.shape} differ in length")
            x = aw._diagonal(aw.moveaxis(x, axes, (-2, -1)), 0)
            labels = [*(own for axis, own in enumerate(labels) if axis not in axes), label]
    x = aw.permute_dims(x, [labels.index(label) for label in order if label in labels])
    return aw.expand_dims(x, [axis for axis, label in enumerate(order) if label not in labels])


def einsum(subscripts: str, /, *operands: Like, optimize: bool | str = False) -> Array:  # noqa: ARG001
    """Multiply the operands, and sum over the labels that the result lacks. The result is never a view."""
    text = subscripts.replace(" ", "")
    given, arrow, wanted = text.partition("->")
    if not re.fullmatch(f"{_TERM}(?:,{_TERM})*(?:->{_TERM})?", text) or given.count(",") + 1 != len(operands):
        raise ValueError(f"einsum: {subscripts!r} is no expression for {len(operands)} operands")
    device = next((one.device for one in operands if isinstance(one, Array)), None)
    arrays = [one if isinstance(one, Array) else aw.asarray(one, device=device) for one in operands]
    terms = [_labels(term, x.ndim) for term, x in zip(given.split(","), arrays, strict=True)]
    every = [label for term in terms for label in term]
    unnamed = len({label for label in every if label.startswith(".")})
    if not arrow:
        wanted = "..." + "".join(sorted(label for label in every if label.isalpha() and every.count(label) == 1))
    kept = _labels(wanted, len(wanted.replace("...", "")) + unnamed)
    if len(set(kept)) != len(kept) or not set(kept) <= set(every):
        raise ValueError(f"einsum: the result's labels in {subscripts!r} must differ, and be among the operands'")
    order = list(dict.fromkeys(kept + every))
    product = reduce(operator.mul, (_aligned(x, term, order) for x, term in zip(arrays, terms, strict=True)))
    return aw.sum(product, tuple(range(len(kept), len(order))), product.dtype)
