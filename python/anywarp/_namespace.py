"""Gathers the names of the `anywarp` namespace."""

import math
from types import ModuleType
from typing import Any

import numpy as np

from anywarp import (
    _checking,
    _core,
    _einsum,
    _module,
    _numerics,
    _profiling,
    _selections,
    _spellings,
    _standard,
    _timing,
    _types,
    linalg,
)

# NumPy's name, and ours.
_ALIASES = {
    "absolute": "abs", "amax": "max", "amin": "min", "arccos": "acos", "arccosh": "acosh", "arcsin": "asin",
    "arcsinh": "asinh", "arctan": "atan", "arctan2": "atan2", "arctanh": "atanh", "around": "round", "bool_": "bool",
    "bitwise_not": "bitwise_invert", "concatenate": "concat", "conjugate": "conj", "cumprod": "cumulative_prod",
    "cumsum": "cumulative_sum", "fabs": "abs", "invert": "bitwise_invert", "left_shift": "bitwise_left_shift",
    "mod": "remainder", "ndarray": "Array", "power": "pow", "right_shift": "bitwise_right_shift",
    "transpose": "permute_dims", "true_divide": "divide", "radians": "deg2rad", "degrees": "rad2deg",
}  # fmt: skip


def _public(module: ModuleType) -> dict[str, Any]:
    own = module.__name__
    return {
        name: value
        for name, value in vars(module).items()
        if not name.startswith("_") and (module is _core or getattr(value, "__module__", None) == own)
    }


NAMES: dict[str, Any] = {
    **{name: getattr(np, name) for name in (*_types.NAMES, "dtype")},
    **{"e": math.e, "inf": math.inf, "nan": math.nan, "pi": math.pi, "newaxis": None},
    **{
        name: value
        for module in (
            _core,
            _types,
            _standard,
            _spellings,
            _selections,
            _numerics,
            _einsum,
            _module,
            _timing,
            _checking,
            _profiling,
        )
        for name, value in _public(module).items()
    },
    "rint": _core.round,
    "__array_api_version__": _types.API_VERSIONS[-1],
    "__array_namespace_info__": _types.Info,
}
NAMES.update({name: getattr(linalg, name) for name in ("matmul", "tensordot", "vecdot", "cross")})
NAMES.update({alias: NAMES[name] for alias, name in _ALIASES.items()})
del NAMES["Info"]
NAMES["__all__"] = [name for name in NAMES if not name.startswith("_")]
