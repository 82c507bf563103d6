"""linalg, fft, random, signal, ndimage and packed, beside NumPy and SciPy."""

import itertools
import math

import anywarp as aw
import numpy as np
import pytest
from conftest import ROOT, python, same, sample
from scipy import ndimage, signal, stats

pytestmark = [pytest.mark.opencl, pytest.mark.usefixtures("current")]


@pytest.mark.parametrize("dtype", ["int32", "float16", "float32", "complex128"])
def test_matmul(dtype):
    a, b = sample((2, 1, 5, 7), dtype), sample((3, 7, 4), dtype, 1)
    tolerance = {"int32": 0, "float16": 0.1}.get(dtype, 1e-4)
    for product in (
        "a @ b",
        "b.mT @ a.mT",
        "a[0, 0] @ b[0, :, 0]",
        "a[0, 0, 0] @ b",
        "a[..., ::-2, :] @ b[:, :, 1:3]",
        "a[..., :0] @ b[:, :0]",
        "a[0, 0, :, :1] @ b[0, :1]",
    ):
        same(eval(product, {"a": aw.asarray(a), "b": aw.asarray(b)}), eval(product), atol=tolerance)


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex128"])
@pytest.mark.opencl(runs=False)
def test_factorisations(dtype):
    tolerance = 2e3 * np.finfo(dtype).eps
    square = sample((2, 5, 5), dtype)
    values = {"a": square, "h": square @ square.conj().mT + np.eye(5, dtype=dtype), "w": sample((2, 3, 5), dtype)}
    ours = {name: aw.asarray(value) for name, value in values.items()}
    for call in (
        "solve(a, w.mT)", "solve(a, w[0, 0])", "inv(a)", "det(a)", "slogdet(a).sign", "cholesky(h)",
        "cholesky(h, upper=True)", "eigvalsh(h)", "svdvals(w)", "pinv(w)", "matrix_rank(w)", "matrix_power(a, -3)",
        "norm(w[0], 2)", "matrix_norm(w, ord='nuc')", "vector_norm(w, ord=3, axis=1)", "cross(w, w[::-1], axis=-2)",
        "tensordot(a, w, axes=([0, 2], [0, 2]))", "vecdot(w, w)", "trace(a)",
    ):  # fmt: skip
        same(
            eval(f"aw.linalg.{call}", {"aw": aw, **ours}),
            eval(f"np.linalg.{call}", {"np": np, **values}),
            tolerance,
            tolerance,
        )
    for m, full in itertools.product((ours["w"], ours["w"].mT), (False, True)):
        q, r = aw.linalg.qr(m, "complete" if full else "reduced")
        u, s, vh = aw.linalg.svd(m, full)
        same(q @ aw.triu(r), m.get(), atol=tolerance)
        same(u[..., :3] * s[:, None] @ vh[:, :3], m.get(), atol=tolerance)
        for unitary in (q, u, vh.mT):
            same(unitary.conj().mT @ unitary, np.stack([np.eye(unitary.shape[-1], dtype=dtype)] * 2), atol=tolerance)
    for decompose, m in ((aw.linalg.eigh, ours["h"]), (aw.linalg.eig, ours["a"])):
        roots, vectors = decompose(m)
        same(m @ vectors, (vectors * roots[:, None]).get(), atol=10 * tolerance)
        assert aw.allclose(aw.linalg.vector_norm(vectors, axis=1), 1)


@pytest.mark.opencl(runs=False)
def test_matrices_that_will_not_do():
    with pytest.raises(np.linalg.LinAlgError, match="Singular"):
        aw.linalg.inv(aw.ones((3, 3)))
    with pytest.raises(np.linalg.LinAlgError, match="positive definite"):
        aw.linalg.cholesky(-aw.eye(3))
    assert float(aw.linalg.det(aw.ones((3, 3)))) == 0


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.opencl(runs=False)
def test_fft(dtype):
    values = {"r": sample((3, 6, 5, 4), dtype), "c": sample((3, 6, 5, 4), np.result_type(dtype, 1j))}
    for call in (
        "fft(c)", "ifft(c, 9, 1, 'ortho')", "fft(r, 3, 0)", "fftn(c)", "ifft2(c)", "rfft(r[..., 1:])",
        "rfftn(r, axes=(2, 0))", "irfft(c)", "irfftn(c, (4, 7), (1, 2), 'forward')", "hfft(c)", "ihfft(r)",
        "fftshift(r)", "ifftshift(r, 2)", "fft(c[:0])", "rfft(r, 1)",
    ):  # fmt: skip
        expected = eval(f"np.fft.{call}", {"np": np, **values})
        same(
            eval(f"aw.fft.{call}", {"aw": aw, **{n: aw.asarray(v) for n, v in values.items()}}),
            expected,
            atol=1e3 * np.finfo(dtype).eps,
        )
    same(aw.fft.fftfreq(7, 0.1), np.fft.fftfreq(7, 0.1))


def philox(counter, key):
    words, keys = [counter & 0xFFFFFFFF, counter >> 32, 0, 0], [key & 0xFFFFFFFF, key >> 32]
    for _ in range(10):
        first, second = 0xD2511F53 * words[0], 0xCD9E8D57 * words[2]
        words = [
            second >> 32 ^ words[1] ^ keys[0],
            second & 0xFFFFFFFF,
            first >> 32 ^ words[3] ^ keys[1],
            first & 0xFFFFFFFF,
        ]
        keys = [(keys[0] + 0x9E3779B9) & 0xFFFFFFFF, (keys[1] + 0xBB67AE85) & 0xFFFFFFFF]
    return words[1] << 32 | words[0]


@pytest.mark.cpu
def test_one_seed_gives_one_stream_on_every_device():
    def draw():
        rng = aw.random.default_rng(2**40 + 7)
        return [
            rng.integers(2**64, size=3, dtype=aw.uint64),
            rng.random(5000),
            rng.normal(size=5000),
            rng.exponential(size=5000),
            rng.permutation(500),
        ]

    assert philox(0, 0) == 0xE169C58D6627E8D5  # The authors' known answer.
    here = draw()
    assert here[0].tolist() == [philox(counter, 2**40 + 7) for counter in range(3)]
    assert here[1][:1].tolist() == [(philox(3, 2**40 + 7) >> 11) / 2**53]
    with aw.Device(aw.devices()[-1]):
        for first, second in zip(here, draw(), strict=True):
            same(first, second.get())


def test_distributions():
    rng = aw.random.default_rng(5)
    for values, law in (
        (rng.uniform(2, 5, 50_000, aw.float32), stats.uniform(2, 3)),
        (rng.normal(1, 2, 50_000), stats.norm(1, 2)),
        (rng.exponential(3, 50_000), stats.expon(0, 3)),
    ):
        assert stats.kstest(values.get(), law.cdf).pvalue > 0.01
    assert stats.chisquare(aw.bincount(rng.integers(-3, 4, 70_000) + 3).get(), [10_000] * 7).pvalue > 0.01
    assert (
        stats.chisquare(aw.bincount(rng.choice(3, 10_000, p=[0.1, 0.6, 0.3])).get(), [1000, 6000, 3000]).pvalue > 0.01
    )
    assert sorted(rng.choice(9, 9, replace=False).tolist()) == list(range(9))


@pytest.mark.parametrize("dtype", ["int32", "float64", "complex64"])
def test_convolve2d(dtype):
    image = sample((21, 150), dtype)
    for shape, mode, boundary in itertools.product(
        [(1, 1), (4, 3), (9, 17)], ["full", "same", "valid"], ["fill", "wrap", "symm"]
    ):
        weights = sample(shape, dtype, 1)
        expected = signal.convolve2d(image, weights, mode, boundary, 2)
        same(
            aw.signal.convolve2d(aw.asarray(image), weights, mode, boundary, 2),
            expected,
            atol=1e-2 if dtype == "complex64" else 1e-10,
        )
    same(aw.signal.convolve2d(weights, image, "valid"), signal.convolve2d(weights, image, "valid"), atol=1e-2)


@pytest.mark.parametrize("shape", [(50,), (300, 257), (9, 20, 11)])
def test_labels(shape):
    values = sample(shape)
    for structure, level in itertools.product((None, np.ones((3,) * len(shape))), (-1, 2)):
        expected, count = ndimage.label(values > level, structure)
        labels, found = aw.ndimage.label(aw.asarray(values) > level, structure)
        same(labels, expected)
        assert found == count
    index = [*range(count, 0, -1), 1]
    same(
        aw.ndimage.sum_labels(values, labels, [*index, 10**6]),
        ndimage.sum_labels(values, expected, [*index, 10**6]),
        1e-11,
    )
    same(aw.ndimage.center_of_mass(values, labels, index), ndimage.center_of_mass(values, expected, index), 1e-11)
    same(aw.ndimage.center_of_mass(values, labels), ndimage.center_of_mass(values, expected), 1e-11)


def symmetrised(extent, rank, skew):
    base = sample((extent,) * rank, np.int64)
    orders = list(itertools.permutations(range(rank)))
    return sum(
        base.transpose(order) * (round(np.linalg.det(np.eye(rank)[list(order)])) if skew else 1) for order in orders
    )


@pytest.mark.parametrize(
    ("extent", "rank", "skew"), [(5, 1, False), (6, 2, True), (5, 4, False), (5, 3, True), (2, 3, True)]
)
def test_packed(extent, rank, skew):
    dense = symmetrised(extent, rank, skew)
    tensor = aw.packed.from_dense(dense, skew=skew)
    assert tensor.values.size == math.comb(extent if skew else extent + rank - 1, rank)
    same(tensor.to_dense(), dense)
    for key in ((1, 0, -1, 1)[:rank], (..., slice(None, None, -2)), [1, 0]):
        same(tensor[key], dense[key])
    same((2 * tensor - tensor / 4).to_dense(), 2 * dense - dense / 4)
    same(tensor.sum(), dense.sum())
    same((tensor**2 + 1).sum(), (dense**2 + 1).sum())
    same((abs(tensor) * tensor).to_dense(), abs(dense) * dense)


def test_packed_keeps_its_symmetry():
    tensor = aw.packed.zeros(4, 2, skew=True)
    tensor[3, 1] = 5
    tensor *= 2
    assert (float(tensor[1, 3]), float(tensor[3, 1])) == (-10, 10)
    with pytest.raises(ValueError, match="zero wherever"):
        tensor[2, 2] = 1
    with pytest.raises(ValueError, match="neither symmetric nor skew"):
        tensor + 1
    with pytest.raises(ValueError, match="not symmetric"):
        aw.packed.from_dense(aw.arange(4).reshape(2, 2))
    assert aw.packed.zeros(188, 4, aw.int16).values.size == 53_727_345
    assert int((aw.packed.zeros(3, 12, int) + 1).sum()) == 3**12


@pytest.mark.parametrize("skew", [False, True])
@pytest.mark.opencl(runs=False)
def test_packed_helpers_for_kernels(skew):
    module = aw.Module(
        """#include <anywarp/packed.cuh>
        __global__ void fill(long long* values) {
          int at[3];
          anywarp::packed_indices<SKEW>(blockIdx.x, 6, at);
          values[blockIdx.x] = 100 * at[0] + 10 * at[1] + at[2];
        }
        __global__ void spread(const long long* values, long long* dense) {
          const auto slot = anywarp::packed_slot<SKEW>(blockIdx.x, threadIdx.y, threadIdx.x);
          dense[blockIdx.x * 36 + threadIdx.y * 6 + threadIdx.x] = slot.sign * values[slot.index];
        }""",
        options=[f"-DSKEW={int(skew)}"],
    )
    tensor, dense = aw.packed.zeros(6, 3, int, skew=skew), aw.empty((6, 6, 6), int)
    module["fill"][tensor.values.size, 1](tensor.values)
    module["spread"][6, (6, 6)](tensor.values, dense)
    assert int(tensor[1, 3, 4]) == 134
    same(tensor.to_dense(), dense.get())


@pytest.mark.opencl(runs=False)
def test_the_large_tensor_example(device):
    done = python(
        f"import runpy, sys; sys.argv[1:] = ['20']; runpy.run_path({str(ROOT / 'examples/large_tensor.py')!r})", device
    )
    total = (np.indices((20,) * 4).sum(0) % 7).sum()
    assert done.stdout.endswith(f"sums: {total} and {total}\n"), done.stderr
