"""What tests/test_mpi_python.py runs on each rank. Every rank draws the same random numbers, and so knows the whole."""

import itertools
import sys

import anywarp as aw
import numpy as np
import pytest
import scipy.sparse
from anywarp import mpi
from anywarp.sparse import linalg
from numpy.testing import assert_allclose, assert_array_equal

world = mpi.init()
rng = np.random.default_rng(world.size)
after, before = (world.rank + 1) % world.size, (world.rank - 1) % world.size


def messages():
    for dtype in (np.float64, np.int8, np.complex64, np.float16, np.bool_):
        parts = rng.integers(0, 3, (world.size, 6, 5)).astype(dtype)
        own, out = aw.asarray(parts[world.rank]), aw.zeros((5, 12), dtype)
        earlier = out + out
        receiving = world.irecv(out[:, ::2], before, 3)
        world.send(own.T, after, 3)
        receiving.wait()
        assert_array_equal(out.get()[:, ::2], parts[before].T)
        assert not out.get()[:, 1::2].any()
        assert not earlier.get().any()
        assert_array_equal(
            world.allgather(own[: world.rank]).get(), np.concatenate([p[:i] for i, p in enumerate(parts)])
        )
        for op in {"b": ("all", "any"), "c": ("sum", "prod")}.get(parts.dtype.kind, ("sum", "prod", "min", "max")):
            assert_array_equal(world.allreduce(own, op).get(), getattr(parts, op)(0))
            found = world.reduce(own, op, root=world.size - 1)
            assert found is None if after else np.array_equal(found.get(), getattr(parts, op)(0))
        assert_array_equal(world.sendrecv(own, after, own, before).get(), parts[before])
        assert_array_equal(world.bcast(own).get(), parts[-1])
    with pytest.raises(ValueError, match="sent 16 bytes, and the array has 24"):
        world.sendrecv(aw.ones(2), after, aw.ones(3), before)
    with pytest.raises(TypeError, match="not ndarray"):
        world.send(np.ones(2), after)
    with pytest.raises(TypeError, match="'max' does not take complex"):
        world.allreduce(aw.ones(2, aw.complex64), "max")


def blocks():
    for axes, halo, dtype in ((1, 2, "i2"), (2, 1, "f8"), (2, 2, "i4"), (2, 0, "f8"), (3, 1, "i8")):
        shape, periodic = rng.integers(9, 14, axes).tolist(), (rng.random(axes) < 0.5).tolist()
        whole = rng.integers(1, 100, shape).astype(dtype)
        grid = rng.permutation([0] + [1] * (axes - 1)).tolist() if rng.random() < 0.3 else None
        u = mpi.BlockArray.scatter(None if world.rank else whole, halo=halo, periodic=periodic, grid=grid)
        padded = whole
        for axis, wraps in enumerate(periodic):
            padded = np.pad(padded, [(halo * (i == axis),) * 2 for i in range(axes)], "wrap" if wraps else "constant")
        shifts = list(itertools.product({-halo, 0, halo}, repeat=axes))
        total, visits = u.copy(), np.zeros(u.local.shape)
        for at in u.overlapped():
            total[at] = sum(u[at + shift] for shift in shifts)
            visits[at.slices] += 1
        assert (visits[u.region.slices] == 1).all()
        assert_array_equal(u.local.get(), padded[tuple(index.get() + halo for index in u.coordinates())])
        expected = sum(
            padded[tuple(slice(halo + s, halo + s + n) for s, n in zip(shift, shape, strict=True))] for shift in shifts
        )
        found = total.gather()
        assert found is None if world.rank else np.array_equal(found, expected)
        assert [float(x()) for x in (u.sum, u.min, u.max, u.mean)] == [
            whole.sum(),
            whole.min(),
            whole.max(),
            whole.mean(),
        ]
        with pytest.raises(IndexError, match="within the halo"):
            u.region + [halo + 1] * axes
    for dtype in (aw.complex128, aw.float16, aw.bool):
        ring = mpi.BlockArray(7, dtype, periodic=True)
        ring.owned += True
        ring.exchange()
        assert ring.local.get().all()
    with pytest.raises(ValueError, match="too small"):
        mpi.BlockArray(world.size, halo=2)
    with pytest.raises(ValueError, match="cannot form the grid"):
        mpi.BlockArray((50, 50), grid=(5, 0))


def spread(whole, **options):
    """Splits each entry in two, and deals the halves to ranks at random."""
    coo = whole.tocoo()
    own = rng.integers(world.size, size=2 * coo.nnz) == world.rank
    data, row, col = (np.tile(x, 2)[own] for x in (coo.data / 2, coo.row, coo.col))
    return mpi.RowMatrix((data, (row, col)), whole.shape, **options), data


def matrices():
    n = 203
    for dtype, uneven in ((np.float64, False), (np.complex128, True)):
        noise = scipy.sparse.random_array((n, n), density=0.03, rng=rng, dtype=dtype)
        identity = scipy.sparse.eye_array(n)
        b = rng.normal(size=n)
        rows = (n - world.size + 1 if world.rank == 0 else 1) if uneven else None
        for whole, methods in (
            (noise + 5 * identity, (linalg.gmres, linalg.bicgstab)),
            (noise + noise.conj().T + 9 * identity, (linalg.cg, linalg.minres)),
        ):
            a, data = spread(whole, local_rows=rows)
            own = aw.asarray(b[a.rows])
            assert_allclose((a @ own).get(), (whole @ b)[a.rows], rtol=1e-12)
            for method, m in itertools.product(methods, (None, linalg.jacobi(a))):
                x, info = method(a, own, rtol=1e-10, M=m)
                residual = np.linalg.norm(b - whole @ world.allgather(x).get())
                assert (info, residual <= 1e-10 * np.linalg.norm(b)) == (0, True)
                assert info.residual == pytest.approx(residual, rel=1e-3)
                assert (
                    abs(
                        info.iterations
                        - method(whole.tocsr(), b, rtol=1e-10, M=m and linalg.jacobi(whole))[1].iterations
                    )
                    <= 1
                )
            a.assemble(3 * data)
            assert_allclose((a @ own).get(), 3 * (whole @ b)[a.rows], rtol=1e-12)

    a, _ = spread(scipy.sparse.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(n, n)))
    only_first = aw.ones(len(a.rows)) * (world.rank == 0)
    assert linalg.cg(a, only_first * 1e-200, rtol=1e-9)[1].status == "converged"
    assert linalg.cg(a, aw.where(only_first == 1, aw.nan, 1.0))[1].status == "nan"
    assert linalg.minres(a, only_first, shift=-1.0, rtol=1e-9)[1].status == "converged"
    seen = []
    linalg.gmres(a, only_first, callback=seen.append, maxiter=3)
    assert world.comm.allgather(seen) == [seen] * world.size
    with pytest.raises(TypeError, match="spread over ranks"):
        linalg.spsolve(a, only_first)
    with pytest.raises(ValueError, match="each rank needs a row"):
        mpi.RowMatrix(([], ([], [])), (n, n), local_rows=1)


for name in sys.argv[1:]:
    globals()[name]()
print(f"rank {world.rank} passed on {aw.Device()}\n", end="")
