"""Conversions between numbers."""

from dataclasses import replace

from anywarp.cuda.translate.values import (
    BOOL,
    FLOAT16,
    FLOAT32,
    INT32,
    INT64,
    UINT32,
    DType,
    Level,
    Refusal,
    Scalar,
    Value,
    View,
    c_name,
    constant,
    describe,
    limits,
)


def convert(x: Scalar, dtype: DType) -> Scalar:  # noqa: PLR0911
    """Return `x` as another type, as C++ casts."""
    if x.dtype == dtype:
        return x
    if x.dtype.kind == "c" and dtype.kind not in "cb":
        raise Refusal(f"a {x.dtype} does not convert to {dtype}; take its .real, or abs()")
    low, high = limits(dtype)
    # Out of range, the host's conversion of a float is not the device's.
    if x.literal is not None and (x.dtype.kind != "f" or dtype.kind not in "iu" or low <= x.literal < high):
        return constant(x.literal, dtype)
    if x.dtype == FLOAT16:
        return convert(Scalar(f"__half2float({x.code})", FLOAT32), dtype)
    if dtype == BOOL:
        return Scalar(f"{x.at(Level.ORDER)} != {constant(0, x.dtype).code}", BOOL, Level.EQUALITY)
    if dtype == FLOAT16:
        return Scalar(f"__float2half_rn({x.code})" if x.dtype == FLOAT32 else f"__double2half({x.code})", dtype)
    keeps = x.dtype.kind in "biu" and dtype.kind in "iu" and low <= x.bounds[0] and x.bounds[1] <= high
    if (dtype == INT64 and keeps and x.dtype != UINT32 and x.dtype.itemsize < 8) or (x.narrow and dtype == INT32):
        return Scalar(x.code, dtype, x.level, x.bounds, narrow=dtype == INT64)
    return Scalar(f"{c_name(dtype)}({x.code})", dtype, known=x.bounds if keeps else None)


def number(value: Value, role: str = "this") -> Scalar:
    """Return `value` if it is a number, or the element of an array of no dimensions."""
    if isinstance(value, View) and not value.shape:
        return Scalar(f"*{value.data.at(Level.UNARY)}", value.data.dtype, Level.UNARY)
    if not isinstance(value, Scalar):
        hint = "; a kernel works on one element at a time" if isinstance(value, View) else ""
        raise Refusal(f"{role} must be a number, and is {describe(value)}{hint}")
    return value


def whole(value: Value, role: str) -> Scalar:
    """Return `value` if it is an integer."""
    x = number(value, role)
    if x.dtype.kind not in "biu":
        raise Refusal(f"{role} must be an integer, and is {describe(x)}; use // or int()")
    return x


def truth(value: Value) -> Scalar:
    """Return whether a number is not zero."""
    x = number(value, "a condition")
    return replace(convert(x, BOOL), facts=x.facts)
