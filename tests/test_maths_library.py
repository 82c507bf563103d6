"""The maths library keeps the error bounds in docs/cuda-support.md, and gives the same bits on both engines."""

import numpy as np
import pytest
from conftest import instruction_sets
from scipy import special

COUNT = 4096
PI = np.arccos(np.longdouble(-1))


def sine_of_turns(x):
    whole = np.rint(x)
    return np.sin(PI * (x - whole)) * (-1) ** whole


def in_double(function):
    return lambda *values: function(*(np.asarray(value, np.float64) for value in values))


# The expression, its oracle, the range of x, and the most ULPs for float and double. Oracles work in long double;
# SciPy's work in double, and their own error is part of the second bound.
CASES = [
    *(
        (f"{name}(x)", getattr(np, name), (-30, 30), 1, 1)
        for name in ["sin", "cos", "tan", "tanh", "exp", "exp2", "expm1", "cbrt"]
    ),
    *((f"{name}(x)", getattr(np, name), (1e-3, 1e3), 1, 1) for name in ["log", "log2", "log10", "log1p"]),
    *((f"a{name}(x)", getattr(np, f"arc{name}"), (-0.999, 0.999), 1, 1) for name in ["sin", "cos", "tan", "tanh"]),
    ("sin(x)", np.sin, (-1e9, 1e9), 1, 1),
    ("sinh(x)", np.sinh, (-88, 89), 2, 2),
    ("cosh(x)", np.cosh, (-88, 89), 2, 2),
    ("asinh(x)", np.arcsinh, (-1e30, 1e30), 2, 2),
    ("acosh(x)", np.arccosh, (1, 100), 2, 2),
    ("exp10(x)", lambda x: 10**x, (-30, 30), 1, 1.1),
    ("pow(x, T(2.75))", lambda x: x**2.75, (0, 1e3), 1, 1),
    ("atan2(x, T(-1.5))", lambda x: np.arctan2(x, -1.5), (-30, 30), 1, 1),
    ("hypot(x, T(3))", lambda x: np.hypot(x, 3), (-30, 30), 1, 1),
    ("rsqrt(x)", lambda x: 1 / np.sqrt(x), (1e-3, 1e3), 2, 2),
    ("rcbrt(x)", lambda x: 1 / np.cbrt(x), (1e-3, 1e3), 1, 2),
    ("sinpi(x)", sine_of_turns, (-100, 100), 1, 2),
    ("cospi(x)", lambda x: sine_of_turns(x + 0.5), (-100, 100), 1, 2),
    ("norm3d(x, T(1), T(2))", lambda x: np.sqrt(x * x + 5), (-30, 30), 1, 2),
    ("erf(x)", in_double(special.erf), (-4, 4), 1, 4),
    ("erfc(x)", in_double(special.erfc), (-4, 2), 3, 16),
    ("erfcx(x)", in_double(special.erfcx), (0, 100), 1, 16),
    ("erfinv(x)", in_double(special.erfinv), (-1, 1), 1, 16),
    ("erfcinv(x)", in_double(special.erfcinv), (0, 0.9), 1, 16),
    ("normcdf(x)", in_double(special.ndtr), (-2, 6), 1, 16),
    ("normcdfinv(x)", in_double(special.ndtri), (0, 0.4), 1, 16),
    ("tgamma(x)", in_double(special.gamma), (0.1, 30), 6, 16),
    ("lgamma(x)", in_double(special.gammaln), (3, 100), 4, 16),
    ("cyl_bessel_i0(x)", in_double(special.i0), (-10, 10), 1, 16),
    ("cyl_bessel_i1(x)", in_double(special.i1), (-10, 10), 1, 16),
]

PROGRAM = """#include <cstdio>
template <int Case>
__global__ void apply(T* values) {{
  T& x = values[Case * {count} + blockIdx.x * blockDim.x + threadIdx.x];
  {cases}
}}
int main() {{
  T* values;
  cudaMallocManaged(&values, sizeof(T) * {total});
  fread(values, sizeof(T), {total}, stdin);
  {launches}
  cudaDeviceSynchronize();
  fwrite(values, sizeof(T), {total}, stdout);
}}
"""


def inputs(dtype):
    rng = np.random.default_rng(1)
    return np.array([rng.uniform(*case[2], COUNT) for case in CASES], dtype)


def evaluate(folder, dtype, **environment):
    source = PROGRAM.format(
        count=COUNT,
        total=COUNT * len(CASES),
        cases="\n".join(f"if constexpr (Case == {index}) x = {case[0]};" for index, case in enumerate(CASES)),
        launches="\n".join(f"apply<{index}><<<{COUNT // 64}, 64>>>(values);" for index in range(len(CASES))),
    )
    alias = f"using T = {'float' if dtype == np.float32 else 'double'};\n"
    done = folder.run_source(alias + source, "-w", input=inputs(dtype).tobytes(), text=False, env=environment)
    assert done.stderr == b""
    return np.frombuffer(done.stdout, dtype).reshape(len(CASES), COUNT)


@pytest.mark.cpu
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_error_bounds(folder, dtype):
    beyond = {}
    for case, x, found in zip(CASES, inputs(dtype), evaluate(folder, dtype), strict=True):
        exact = case[1](x.astype(np.longdouble))
        error = np.max(np.abs(found - exact) / np.spacing(np.abs(exact).astype(dtype)))
        if not error <= case[3 if dtype == np.float32 else 4]:
            beyond[case[0]] = float(error)
    assert beyond == {}


@pytest.mark.cpu
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_engines_agree(folder, dtype):
    best = evaluate(folder, dtype, ANYWARP_CPU_ENGINE="scalar")
    for isa in instruction_sets():
        # Without fused multiply-adds the library takes other steps.
        expected = evaluate(folder, dtype, ANYWARP_CPU_ENGINE="scalar", ANYWARP_CPU_ISA=isa) if isa == "sse2" else best
        assert (
            evaluate(folder, dtype, ANYWARP_CPU_ENGINE="simd", ANYWARP_CPU_ISA=isa).tobytes() == expected.tobytes()
        ), isa


def test_special_values(folder, device):
    expressions = {
        "exp(-inf)": "0",
        "log(zero)": "-inf",
        "pow(zero, zero)": "1",
        "pow(zero - 2, T(3))": "-8",
        "pow(zero + 10, T(5))": "100000",
        "erfinv(zero + 1)": "inf",
        "erfcinv(zero + 2)": "-inf",
        "normcdf(-inf)": "0",
        "normcdfinv(zero)": "-inf",
        "sinpi(zero + 3)": "0",
        "cospi(zero + T(0.5))": "0",
        "atan2(-zero, T(-1)) < 0": "1",
        "tanh(inf)": "1",
        "hypot(inf, inf - inf)": "inf",
        "erfcx(inf)": "0",
        "isnan(erfinv(zero + 2))": "1",
        "isnan(sinpi(inf))": "1",
        "fmax(inf - inf, T(2))": "2",
        "cbrt(zero - 27)": "-3",
        "log2(zero + 1024)": "10",
    }
    prints = "".join(f'printf("%g ", double({expression}));' for expression in expressions)
    source = f"""#include <cstdio>
        template <typename T> __global__ void show(T zero, T inf) {{ {prints} }}
        int main() {{ show<<<1, 1>>>(0.0f, HUGE_VALF); show<<<1, 1>>>(0.0, HUGE_VAL); cudaDeviceSynchronize(); }}"""
    assert folder.run_source(source, device=device).stdout.split() == [*expressions.values()] * 2
