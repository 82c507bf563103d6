"""What a kernel's Python means. The oracles are Python itself, NumPy, and Numba's compiler for the CPU."""

import cmath
import enum
import itertools
import math
from collections import namedtuple

import anywarp as aw
import numba
import numpy as np
import pytest
from anywarp import cuda
from anywarp.cuda.translate import program
from conftest import python, sample
from random_functions import Maker

pytestmark = [pytest.mark.opencl, pytest.mark.usefixtures("current")]


def like_python(*arguments, rtol=0):
    """Decorates a function of one thread, and asserts that it leaves the arrays as Python does."""

    def run(function):
        ours, theirs = ([x.copy("K") if isinstance(x, np.ndarray) else x for x in arguments] for _ in range(2))
        cuda.jit(function)[1, 1](*ours)
        function(*theirs)
        for found, expected in zip(ours, theirs, strict=True):
            if isinstance(found, np.ndarray):
                np.testing.assert_allclose(found, expected, rtol)

    return run


@pytest.mark.parametrize("seed", range(24))
def test_random_functions_agree_with_numba(seed):
    maker = Maker(seed)
    text = maker.source()
    exec(text, scope := {"np": np})
    ours, theirs = cuda.jit(scope["f"], device=True), numba.njit(scope["f"], error_model="numpy")
    a, b, c = (sample(2048, dtype, seed + i) for i, dtype in enumerate(maker.dtypes))
    expected = [theirs(*values) for values in zip(a, b, c, strict=True)]

    @cuda.jit
    def each(a, b, c, results):
        n = cuda.grid(1)
        results[0, n], results[1, n], results[2, n], results[3, n] = ours(a[n], b[n], c[n])

    each[16, 128](a, b, c, results := np.zeros((4, 2048)))
    np.testing.assert_array_equal(results.T, np.array(expected, float), text)


@pytest.mark.parametrize(
    "expression",
    ["a + b", "a / b", "a // b", "a % b", "a ** b", "a * 2", "a * 0.5", "-a", "abs(a)", "max(a, b)",
     "a if a < b else b", "math.sqrt(a)", "math.atan2(a, b)", "a * 1j", "round(a)"],
)  # fmt: skip
def test_types_are_numbas(expression):
    exec(text := f"def f(a, b): return {expression}", scope := {"math": math})
    function = cuda.jit(scope["f"], device=True)._function
    context = numba.core.registry.cpu_target
    context.target_context.refresh()
    code = numba.core.compiler.run_frontend(scope["f"])
    for names in itertools.product(["int32", "uint32", "int64", "float32", "float64"], repeat=2):
        if "atan2" in text and names[0] != names[1]:
            continue
        theirs = numba.core.typed_passes.type_inference_stage(
            context.typing_context, context.target_context, code, tuple(getattr(numba, name) for name in names), None
        ).return_type
        assert program.result_type(function, [np.dtype(name) for name in names]).name == str(theirs), names


def test_division_and_negative_indices_are_pythons():
    values = [-9, -8, -1, 1, 7, 8, 2**40 + 1, -(2**62)]

    @like_python(np.array(values), np.zeros((8, 8, 6), np.int64))
    def integers(x, out):
        for i, a in enumerate(x):
            for j in range(-len(x), 0):
                out[i, j] = a // x[j], a % x[j], a // 4, a % 8, a // -3, divmod(a, 5)[-1]

    @like_python(np.array([-7.5, -2.0, 0.25, 3.0]), np.zeros((4, 4, 2)))
    def reals(x, out):
        for i in range(4):
            for j in range(4):
                out[i, j, 0], out[i, j, -1] = x[i] // x[j], x[i] % x[j]


def test_negative_indices_across_a_warp():
    @cuda.jit
    def shift(x, out, by):
        i = cuda.grid(1)
        out[i] = x[i - by] + x[(i * 3 - by) % len(x) - len(x)]

    x, out = sample(4096), np.zeros(4096)
    for by in (0, 5, 37, 4096):
        shift[32, 128](x, out, by)
        np.testing.assert_array_equal(out, np.roll(x, by) + x[(np.arange(4096) * 3 - by) % 4096])


@pytest.mark.parametrize("n", [0, 5, 2**30 - 1, 2**30, 2**31, -(2**31), -7])
def test_integers_are_64_bits_whatever_they_start_as(n):
    @like_python(np.zeros(9, np.int64), n)
    def grow(out, n):
        total = doubled = 1
        for i in range(n - 3, n + 4):
            total += i * 3
            doubled *= 64
        out[:] = n * n, n + n + n, total, doubled, n << 20, -n - n, n // 2**40, (n if n > 6 else 7) * 2**20, n >> 33


def test_wide_division_across_a_warp():
    @cuda.jit
    def divide(a, b, out):
        i = cuda.grid(1)
        out[i, 0], out[i, 1] = divmod(a[i], b[i])

    rng = np.random.default_rng(0)
    a, b = rng.integers(0, 2**31, (2, 4096)) >> rng.integers(0, 31, (2, 4096))
    a[::100], b[::150] = -(2**50), 2**31
    divide[32, 128](a, b, out := np.zeros((4096, 2), np.int64))
    with np.errstate(divide="ignore"):
        np.testing.assert_array_equal(out.T, np.divmod(a, b))


def test_slices_are_pythons():
    @cuda.jit
    def cut(x, ends, out):
        i = cuda.grid(1)
        start, stop, step = ends[i]
        for k, part in enumerate((x[start:stop:step], x[start::step], x[:stop:step], x[::step], x[start:stop])):
            out[i, k, : len(part)] = part

    ends = np.array(list(itertools.product(range(-8, 9), range(-8, 9), (-3, -1, 1, 2))))
    x, out = np.arange(1, 7), np.zeros((len(ends), 5, 6), int)
    cut[len(ends), 1](x, ends, out)
    for (start, stop, step), row in zip(ends, out, strict=True):
        parts = (x[start:stop:step], x[start::step], x[:stop:step], x[::step], x[start:stop])
        assert [list(found[found > 0]) for found in row] == [list(part) for part in parts]


@pytest.mark.parametrize("order", "CF")
def test_views(order):
    @like_python(np.asarray(sample((4, 5, 6)), order=order), np.zeros(12))
    def views(x, out):
        plane = x[2]
        out[0], out[1], out[2] = plane[1, 2], plane[3][-1], x[..., 1].T[4, 3]
        out[3:6] = x.shape
        out[6], out[7], out[8] = x.size, x.ndim + len(plane), x[1:, None, ::2].shape[2]
        for row in plane[::-2]:
            out[9] += row[1:][0]
        while len(plane) > 1:
            plane = plane[1:]
        out[10] = plane[0, 0]
        x[0, :, 1:3] = 7
        x[2, 1:, 1:] = x[2, :-1, :-1]
        x[3, 0, :-2] = x[3, 0, 2:]
        x[1, 0], out[11] = x[3, 1], x.strides[0]


def test_strided_device_arrays_are_used_in_place():
    @cuda.jit
    def negate(x):
        i, j = cuda.grid(2)
        if i < x.shape[0] and j < x.shape[1]:
            x[i, j] = -x[i, j]

    host = sample((9, 8))
    x = aw.asarray(host)
    for key in (np.s_[::2, 1:], np.s_[::-1, ::-3], np.s_[:, :]):
        negate[(2, 2), (8, 8)](x[key])
        negate[(2, 2), (8, 8)](x[key].T[1:])
        host[key][:, 0] *= -1
    np.testing.assert_array_equal(x.get(), host)


def test_control_flow_and_tuples():
    @like_python(np.zeros(12), (2, 3.5), None)
    def flow(out, pair, nothing):
        a, b = 0, 1
        for _ in range(10):
            a, b = b, a + b
        out[0] = a
        for i in range(2, 30):
            for j in range(2, i):
                if i % j == 0:
                    break
            else:
                out[1] += i
                continue
            out[2] += j
        for i in reversed(range(1, 10, 3)):
            if i < 7:
                out[3] += previous * i  # noqa: F821
            previous = i  # noqa: F841
        for x, (k, y) in zip(pair, enumerate((5, 6, 7), 1)):  # noqa: B905
            out[4] += x * y * k
        (p, q), r = pair, pair[::-1]
        out[5] = p + q * r[0] + (a in (1, 55)) + (pair == (2, 3.5)) + (nothing is None)
        out[6] = (0 or a) + (a and 2.5) + (1 < a < b) + max(*pair, -1) + sum(pair)
        out[0], out[7] = out[7], out[0]
        total = 0
        while True:
            total += 0.25
            if total > 1:
                out[8] = total
                return


def test_effects_keep_their_order():
    @cuda.jit(device=True)
    def bump(x):
        x[0] += 1
        return x[0]

    @cuda.jit
    def order(x, out):
        out[0] = x[0] + 10 * bump(x) + 100 * x[0] + 1000 * bump(x)
        out[1] = x[0] > 5 and bump(x) > 0
        out[2] = bump(x) if x[0] > 5 else -1
        while bump(x) < 5:
            out[3] += 1
        out[bump(x) - 2] += 1
        out[5] = 0 < bump(x) < 100
        out[6] = x[0]

    order[1, 1](np.zeros(1, int), out := np.zeros(7, int))
    assert out.tolist() == [2110, 0, -1, 2, 1, 1, 7]


def test_maths():
    @like_python(np.array([0.3, 0.9]), np.zeros((2, 26)), rtol=1e-13)
    def real(xs, out):
        for i, x in enumerate(xs):
            out[i] = (
                math.sin(x), math.acos(x), math.exp(x), math.log(x, 3), math.log1p(x), math.erf(x), math.gamma(x),
                math.hypot(x, 2), math.pow(x, 3), x**-2, x**0.5, 2**i, math.floor(-x), int(-7 * x), round(x * 5),
                round(x / 7, 3), math.degrees(x), math.fmod(7, x), math.frexp(x)[0], math.frexp(x)[1],
                math.modf(9 * x)[1], math.ldexp(x, 3), math.isnan(x), math.isinf(math.inf), math.pi, np.tanh(x),
            )  # fmt: skip

    @like_python(np.array([1 + 2j, -0.5j]), np.zeros((2, 12), complex), rtol=1e-13)
    def complex_numbers(zs, out):
        for i, z in enumerate(zs):
            w = 0
            for _ in range(3):
                w = w * w + z
            out[i] = (
                w, z / (3 - 1j), z**2, z**z, abs(z), z.conjugate(), complex(z.imag, z.real), cmath.exp(z),
                cmath.sqrt(z), cmath.polar(z)[1], cmath.rect(2.0, z.real), -z if z != 0 else 1,
            )  # fmt: skip


def test_half_precision():
    @like_python(sample(8, np.float16), np.zeros(8, np.float16))
    def halves(x, out):
        for i in range(8):
            out[i] = x[i] + x[i - 1] if x[i] > 0 else -x[i]


Point = namedtuple("Point", "x y")
SCALE, ORIGIN, TABLE = 2, Point(1, 2.5), np.array([[1, 2], [3, 4]], np.int16)


class Colour(enum.IntEnum):
    RED = 5


@pytest.mark.cpu
def test_globals_are_frozen_when_it_is_compiled(monkeypatch):
    offset = 100

    @cuda.jit
    def read(out, point):
        out[0] = (
            SCALE * ORIGIN.y + TABLE[1, out[1]] + cuda.const.array_like(TABLE)[0, 1] + Colour.RED + offset + point.y
        )

    @cuda.jit("void(int64[:])")
    def declared(out):
        out[0] = SCALE

    monkeypatch.setitem(globals(), "SCALE", 20)
    read[1, 1](out := np.zeros(2, int), Point(0, 1000))
    assert out[0] == 1160
    monkeypatch.setitem(globals(), "SCALE", 0)
    monkeypatch.setitem(globals(), "TABLE", TABLE * 0)
    for device in aw.devices():
        with device:
            read[1, 1](out, Point(0, 2000))
            assert out[0] == 2160
    declared[1, 1](out)
    assert out[0] == 2


@pytest.mark.opencl(runs=False)
def test_device_functions():
    @cuda.jit(device=True)
    def split(x, at=2):
        return x[:at], x[at:], at * 0.5

    @cuda.jit(device=True)
    def factorial(n):
        if n > 1:
            return n * factorial(n - 1)
        return 1

    @cuda.jit(["int32(int32)", numba.float32(numba.float32)], device=True)
    def halve(x):
        return x / 2

    twice = numba.njit(lambda x: 2 * x)

    @cuda.jit(device=True)
    def apply(function, *values):
        return function(sum(values))

    @cuda.jit
    def calls(x):
        front, back, half = split(x, at=3)
        back[0], front[0] = half, factorial(10)
        x[1], x[2], x[4] = halve(np.int32(7)), halve(np.float32(7)), apply(twice, 1, 2.5)

    calls[1, 1](x := np.zeros(5))
    assert x.tolist() == [3628800, 3, 3.5, 1.5, 7]


@pytest.mark.cpu
def test_shared_local_and_dynamic_memory():
    tile = 8

    @cuda.jit
    def product(a, b, c):
        left = cuda.shared.array((tile, tile), numba.float32)
        right = cuda.shared.array(0, a.dtype)[tile:].reshape(tile, -1)
        total = cuda.local.array(shape=2, dtype=np.float64)
        total[:] = 0
        j, i = cuda.grid(2)
        x, y = cuda.threadIdx.x, cuda.threadIdx.y
        for start in range(0, a.shape[1], tile):
            left[y, x], right[y, x] = a[i, start + x], b[start + y, j]
            cuda.syncthreads()
            for k in range(tile):
                total[k % 2] += left[y, k] * right[k, x]
            cuda.syncthreads()
        c[i, j] = total[0] + total[1]

    a, b, c = sample((64, 24), np.float32), sample((24, 48), np.float32), np.zeros((64, 48))
    with aw.check():
        product[(6, 8), (tile, tile), 0, 4 * (tile + tile * tile)](a, b, c)
    np.testing.assert_allclose(c, a @ b, atol=1e-4)
    product[(6, 8), (tile, tile), 0, 4 * (tile + tile * tile)](a, b, again := np.zeros((64, 48)))
    np.testing.assert_array_equal(again, c)


def test_threads_that_have_returned_count_as_arrived():
    @cuda.jit
    def rotate(x, votes):
        t = cuda.threadIdx.x - 3
        if not 0 <= t < len(x):
            return
        for _ in range(5):
            left = x[t - 1]
            votes[t] += cuda.syncthreads_count(left > 30)
            x[t] = left
            cuda.syncthreads()

    rotate[1, 96](x := np.arange(40), votes := np.zeros(40, int))
    assert (x.tolist(), set(votes)) == (np.roll(np.arange(40), 5).tolist(), {45})


@pytest.mark.parametrize("dtype", ["int32", "uint32", "int64", "uint64", "float32", "float64"])
def test_atomics(dtype):
    @cuda.jit
    def gather(x, out, old):
        i = cuda.grid(1)
        old[i] = cuda.atomic.add(out, (0, 0), 1)
        cuda.atomic.sub(out, (0, 1), x[i])
        cuda.atomic.max(out[0], 2, x[i])
        cuda.atomic.min(out[0], -2, x[i])
        cuda.atomic.exch(out[0], 4, 9)

    x, out, old = sample(4096, dtype).round(), np.array([[0, 10**6, 0, 3, 0]], dtype), np.zeros(4096)
    gather[32, 128](x, out, old)
    assert out[0].tolist() == [4096, 10**6 - x.sum(), x.max(), x.min(), 9]
    assert sorted(old) == list(range(4096))


def test_atomics_of_bits_and_nan():
    @cuda.jit
    def bits(words, reals):
        i = cuda.grid(1)
        cuda.atomic.or_(words, 1, 1 << i)
        cuda.atomic.and_(words, 2, ~(1 << i))
        cuda.atomic.xor(words, 3, i)
        cuda.atomic.inc(words, 4, 2)
        cuda.atomic.dec(words, 5, 9)
        if cuda.atomic.compare_and_swap(words, 0, 5) == 0:
            cuda.atomic.cas(words, 6, 0, 8)
        cuda.atomic.nanmax(reals, 0, i if i % 2 else math.nan)
        cuda.atomic.max(reals, 1, math.nan)

    bits[1, 7](words := np.array([0, 0, 255, 0, 0, 0, 0], np.uint64), reals := np.array([np.nan, 1]))
    assert (words.tolist(), reals.tolist()) == ([5, 127, 128, 7, 1, 3, 8], [5, 1])


@pytest.mark.opencl(runs=False)
def test_warps():
    @cuda.jit
    def warp(x, out):
        i, everyone = cuda.grid(1), 0xFFFFFFFF
        total, reach = x[i], cuda.warpsize // 2
        while reach:
            total += cuda.shfl_down_sync(everyone, total, reach)
            reach //= 2
        out[i] = (
            cuda.shfl_sync(everyone, total, 0), cuda.shfl_xor_sync(everyone, i, 1), cuda.shfl_up_sync(everyone, i, 2),
            cuda.popc(cuda.ballot_sync(everyone, x[i] > 0) & cuda.lanemask_lt()), cuda.any_sync(everyone, i == 40),
            cuda.all_sync(everyone, i < 40), cuda.eq_sync(everyone, i < 40), cuda.match_any_sync(everyone, i % 16),
            cuda.match_all_sync(everyone, i // 64)[1], cuda.laneid, cuda.syncthreads_count(i % 4 == 0),
            cuda.activemask(), cuda.clz(np.int32(i)), cuda.ffs(i), cuda.brev(np.uint32(i)),
        )  # fmt: skip

    x, i = sample(64).round(), np.arange(64)
    warp[1, 64](x, out := np.zeros((64, 15)))
    positive = (x > 0).reshape(2, 32)
    expected = [
        x.reshape(2, 32).sum(1).repeat(32), i ^ 1, np.where(i % 32 < 2, i, i - 2),
        (positive.cumsum(1) - positive).ravel(),
        i >= 32, i < 32, i < 32, 0x10001 << i % 16, i * 0 + 1, i % 32, i * 0 + 16, i * 0 + 2**32 - 1,
        [32 - n.bit_length() for n in range(64)], [(n & -n).bit_length() for n in range(64)],
        [int(f"{n:032b}"[::-1], 2) for n in range(64)],
    ]  # fmt: skip
    np.testing.assert_array_equal(out.T, expected)


def test_names_that_cpp_has_a_use_for():
    @like_python(np.zeros(2), 3)
    def double(int, größe):  # noqa: A002, PLC2401
        sqrt, new, M_PI, _, __x, threadIdx, t1 = 1, größe, 2.0 * größe, größe, größe, größe, größe  # noqa: N806
        int[0] = math.sqrt(sqrt + new) + M_PI + _ + __x + threadIdx + t1


@pytest.mark.opencl(runs=False)
def test_print(device):
    done = python(
        r"""
        from anywarp import cuda
        @cuda.jit
        def speak(x):
            i = cuda.grid(1)
            print('100% "é" \\ ??/', i, x[i], i > 0, (i, 1j), f"{x[i]:.2f}|{i:3}", sep=";")
        speak[1, 2](np.array([0.5, 2], np.float32))
        """,
        device,
    )
    assert done.stdout.splitlines() == [
        '100% "é" \\ ??/;0;0.500000;False;(0, (0.000000+1.000000j));0.50|  0',
        '100% "é" \\ ??/;1;2.000000;True;(1, (0.000000+1.000000j));2.00|  1',
    ], done.stderr


@pytest.mark.parametrize(
    ("options", "line", "message"),
    [
        ("", "assert x[0] > 0, 'no sign'", "x[0] > 0: 'no sign'"),
        ("", "raise ValueError('wrong')", "raise ValueError('wrong')"),
        ("debug=True", "x.reshape(2, 2)[0, 2 + x[0]] = 1", "IndexError: the index of axis 1"),
    ],
)
def test_failures_name_the_python_line(device, options, line, message):
    source = f"from anywarp import cuda\n@cuda.jit({options})\ndef k(x):\n    {line}\nk[1, 1](np.zeros(4, int))"
    done = python(source, device)
    assert done.returncode == 1
    assert "<string>:5" in done.stderr
    assert message in done.stderr
