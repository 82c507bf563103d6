"""Solvers and preconditioners. Residuals are computed again by SciPy."""

import _thread
import sys
import threading
import warnings

import anywarp as aw
import numpy as np
import pytest
import scipy.sparse as host
import scipy.sparse.linalg
from anywarp import sparse
from anywarp.sparse import linalg
from conftest import ROOT, same, sample

sys.path.append(str(ROOT / "benchmarks"))
import sparse_problems as problems

pytestmark = [
    pytest.mark.opencl,
    pytest.mark.usefixtures("current"),
    pytest.mark.filterwarnings("ignore:.*SuperLU solves on the host"),
]
SOLVERS = [linalg.cg, linalg.bicgstab, linalg.gmres, linalg.minres]
PRECONDITIONERS = [linalg.jacobi, linalg.chebyshev, linalg.ilu0, linalg.amg]


def hermitian(dtype="float64", n=24):
    a = problems.poisson_2d(n) + sparse.diags_array(np.linspace(0, 0.3, n * n))
    twist = 0.05j * sparse.eye_array(n * n, k=1)
    return (a + twist - twist.T if "complex" in dtype else a).astype(dtype)


def convection(n=24):
    return problems.poisson_2d(n) + sparse.diags_array([-2, 2], offsets=[-1, 0], shape=(n * n, n * n))


def neumann(n, dtype="float64"):
    a = problems.poisson_2d(n) / 3
    return (a - sparse.diags_array(a.sum(axis=1))).astype(dtype)


def residual(a, x, b):
    wide = np.result_type(x.dtype, np.float64)
    return np.linalg.norm(b - a.get().astype(wide) @ x.get().astype(wide)) / np.linalg.norm(b)


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "complex128"])
def test_every_solver_with_every_preconditioner(dtype):
    a, b = hermitian(dtype), sample(576, dtype)
    rtol = 1e-5 if dtype in {"float32", "complex64"} else 1e-11
    for m in (None, *(make(a) for make in PRECONDITIONERS)):
        for solve in SOLVERS:
            x, info = solve(a, b, rtol=rtol, M=m)
            assert (info, info.status, x.dtype) == (0, "converged", dtype), (solve, m)
            assert residual(a, x, b) < 1.05 * rtol
            assert info.residual <= rtol * np.linalg.norm(b) * 1.001
            assert (len(info.history), info.history[0]) == (info.iterations + 1, pytest.approx(np.linalg.norm(b)))
            same(solve(a, b, rtol=rtol, M=m)[0], x.get())


@pytest.mark.parametrize("name", ["cg", "bicgstab", "gmres", "minres"])
@pytest.mark.parametrize("preconditioned", [False, True])
def test_iterates_are_scipys(name, preconditioned):
    a, b, guess = hermitian(), sample(576), sample(576, seed=1)
    m = sparse.diags_array(1 / a.diagonal()) if preconditioned and name != "gmres" else None
    options = (
        {"rtol": 1e-30, "maxiter": 2, "restart": 4, "callback_type": "x"}
        if name == "gmres"
        else {"rtol": 1e-30, "maxiter": 9}
    )
    ours, theirs = [], []
    x, info = getattr(linalg, name)(a, b, guess, M=m, callback=ours.append, **options)
    solve = getattr(scipy.sparse.linalg, name)
    _, code = solve(
        a.get(), b, guess, M=m if m is None else m.get(), callback=lambda x: theirs.append(x.copy()), **options
    )
    assert (info, info.status) == (code, "maxiter")
    same(aw.stack(ours), np.stack(theirs), atol=1e-11)
    same(getattr(linalg, name)(a, b, guess, M=m, **options)[0], x.get(), atol=1e-13)


def test_other_kinds_of_matrix():
    b = sample(576)
    shifted = hermitian() - 0.5 * sparse.eye_array(576)
    wide = sparse.csr_array(hermitian().get().tocoo().astype(float)).tocoo()
    wide = sparse.coo_array((wide.data, (wide.row.astype("int64"), wide.col.astype("int64"))))
    cases = [
        *(
            (solve, convection(), make)
            for solve in (linalg.gmres, linalg.bicgstab)
            for make in (None, *PRECONDITIONERS)
        ),
        *((linalg.cg, a, make) for a in (-hermitian(), wide) for make in (None, *PRECONDITIONERS)),
        (linalg.gmres, convection() + 1j * sparse.eye_array(576), linalg.ilu0),
        (linalg.bicgstab, convection().tocsc() * (1 + 2j), None),
        (linalg.minres, shifted, None),
        (linalg.cg, problems.poisson_2d(24).astype(int), linalg.amg),
    ]
    for solve, a, make in cases:
        x, info = solve(a, b, rtol=1e-9, M=make and make(a))
        assert (info, residual(a, x, b) < 1.01e-9) == (0, True), (solve, a, make)
    assert residual(shifted, linalg.minres(hermitian(), b, shift=0.5, rtol=1e-9)[0], b) < 1.01e-9


def test_right_hand_sides():
    a, b = hermitian(), sample((576, 3))
    m = linalg.amg(a.astype("float32"))
    strided = aw.asarray(b)
    for given in (strided[:, 1], strided[::-1, 2:], strided[:, 0] * 1j + 1, strided[:, 0].astype(int)):
        x, info = linalg.cg(a, given, rtol=1e-9, M=m)
        assert (info, residual(a, x, given.get().ravel()) < 1.01e-9) == (0, True)
    for scale in (1e-200, 1e200):
        assert residual(a, linalg.cg(a, b[:, 0] * scale)[0] / scale, b[:, 0]) < 1e-5
    assert residual(a, linalg.cg(a.astype("float32"), np.float32(b[:, 0] * 1e-25))[0], b[:, 0] * 1e-25) < 2e-5
    for solve in SOLVERS:
        same(solve(a, np.zeros(576), b[:, 0])[0], np.zeros(576))
        assert solve(a, a @ b[:, 0], b[:, 0])[1].iterations == 0
        same(solve(sparse.eye_array(3) * 2, [2.0, 4, 6])[0], [1.0, 2, 3], rtol=1e-15)
        assert solve(sparse.csr_array((0, 0)), np.zeros(0))[1] == 0
    same(strided, b)


@pytest.mark.parametrize("solve", SOLVERS)
def test_failures_are_named(solve):
    a, b = hermitian(), sample(576)
    broken = a.copy()
    broken.data[7] = np.nan
    assert solve(broken, b)[1].status == solve(a, b * np.inf)[1].status == "nan"
    x, info = solve(a.astype("float32"), np.float32(b), rtol=1e-12)
    assert (info.status, info > 0, residual(a, x, b) < 1e-4) == ("stagnation", True, True)
    assert solve(sparse.csr_array((576, 576)), b)[1].status in {"breakdown", "singular"}
    assert solve(neumann(24), b + 1)[1].status in {"divergence", "singular", "stagnation", "breakdown"}
    assert solve(a, b, maxiter=0)[1] != 0


def test_methods_that_need_symmetry_say_so():
    b = sample(576)
    for solve in (linalg.cg, linalg.minres):
        info = solve(convection(), b, rtol=1e-9)[1]
        assert (info < 0, info.status) == (True, "not symmetric")
        assert "use gmres or bicgstab" in repr(info)
    assert linalg.minres(hermitian(), b, M=-sparse.eye_array(576))[1].status == "indefinite preconditioner"
    assert linalg.cg(sparse.diags_array([1.0, -1]), [1.0, 1])[1].status == "breakdown"


def test_dirichlet_rows_do_not_stop_a_long_cg():
    a, b = sparse.diags_array([-1, 2, -1], offsets=[-1, 0, 1], shape=(3000, 3000)), np.r_[0, np.ones(2998), 0]
    a.replace_rows([0, -1])
    info = linalg.cg(a, b)[1]
    assert (info, info.iterations > 1100) == (0, True)


@pytest.mark.opencl(runs=False)
def test_an_operator_made_of_a_kernel():
    source = """__global__ void line(const double* x, double* y, int n) {
      const int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i < n) y[i] = 2.1 * x[i] - (i > 0 ? x[i - 1] : 0) - (i + 1 < n ? x[i + 1] : 0);
    }"""
    kernel, y = aw.Module(source)["line"], aw.empty(500)

    def matvec(x):
        kernel[2, 256](x, y, 500)
        return y

    class Halve(linalg.LinearOperator):
        def __init__(self):
            super().__init__(np.float64, (500, 500))

        def _matvec(self, x):
            return x / 2

    a, b = sparse.diags_array([-1, 2.1, -1], offsets=[-1, 0, 1], shape=(500, 500)), sample(500)
    operator = linalg.LinearOperator((500, 500), matvec)
    for solve in SOLVERS:
        assert residual(a, solve(operator, b, rtol=1e-10, M=Halve())[0], b) < 1.01e-10
    same((2 * operator @ operator - a) @ b, (2 * a.get() @ a.get() - a.get()) @ b, atol=1e-12)
    same(linalg.aslinearoperator(a * 1j).H @ b, -1j * (a.get() @ b), atol=1e-12)
    with pytest.raises(ValueError, match=r"returned the shape \(3,\)"):
        linalg.cg(linalg.LinearOperator((500, 500), lambda x: x[:3]), b)


def test_progress_and_interruption(capsys):
    a, seen = hermitian(), []
    info = linalg.gmres(a, np.ones(576), callback=seen.append, callback_type="pr_norm", progress=True)[1]
    np.testing.assert_allclose(seen, info.history[1:] / 24)
    assert f"gmres: converged after {info.iterations} iterations" in capsys.readouterr().err
    slow = sparse.diags_array([-1, 2, -1], offsets=[-1, 0, 1], shape=(3000000, 3000000))
    timer = threading.Timer(1, _thread.interrupt_main)
    with pytest.raises(KeyboardInterrupt):
        timer.start(), linalg.cg(slow, aw.ones(3000000), rtol=1e-14)
    assert linalg.cg(a, np.ones(576))[1] == 0


def test_ilu0_matches_the_matrix_on_its_pattern():
    a = convection(9) + sparse.csr_array(host.random_array((81, 81), density=0.05, rng=0))
    product = np.linalg.inv((linalg.ilu0(a) @ np.eye(81)).get())
    dense = a.toarray().get()
    np.testing.assert_allclose(product[dense != 0], dense[dense != 0], atol=1e-12)
    assert not np.allclose(product, dense)
    big = problems.poisson(48)  # Some of its levels need several blocks.
    assert 40 < linalg.cg(big, aw.ones(48**3), rtol=1e-8, M=linalg.ilu0(big))[1].iterations < 60


@pytest.mark.parametrize("name", ["poisson", "twenty_seven_point", "anisotropic", "jumping"])
def test_multigrid_converges_quickly(name):
    a = getattr(problems, name)(40)
    m = linalg.amg(a)
    info = linalg.cg(a, aw.ones(40**3), rtol=1e-8, M=m)[1]
    assert (info, info.iterations <= 25, m.operator_complexity < 2) == (0, True, True)
    assert str(m).splitlines()[1].split()[:3] == ["0", "64,000", f"{a.nnz:,}"]
    u, v = sample(40**3), sample(40**3, seed=1)
    assert u @ (m @ v).get() == pytest.approx(v @ (m @ u).get(), rel=1e-9)


@pytest.mark.parametrize(("dtype", "rtol"), [("float64", 1e-10), ("float32", 1e-4)])
@pytest.mark.parametrize("n", [6, 15, 120])
def test_multigrid_on_all_neumann_problems(n, dtype, rtol):
    a, b = sparse.block_diag([neumann(n, dtype)] * 2), sample((2, n * n), dtype)
    b = (b - b.mean(axis=1, keepdims=True)).ravel()
    x, info = linalg.cg(a, b, rtol=rtol, M=linalg.amg(a))
    assert (info, info.iterations < 30, float(abs(x).max()) < 1e4) == (0, True, True)


def test_multigrid_with_dirichlet_rows_or_no_couplings():
    a, b = problems.poisson_2d(60), sample(3600)
    a.replace_rows(aw.arange(60))
    assert linalg.bicgstab(a, b, rtol=1e-9, M=linalg.amg(a))[1].iterations < 15
    diagonal = sparse.diags_array(np.arange(1.0, 3601))
    assert linalg.cg(diagonal, b, M=linalg.amg(diagonal))[1].iterations == 1


def test_multigrid_refresh():
    a, b = problems.poisson(24), sample(24**3)
    m = linalg.amg(a)
    before = (m @ b).get()
    a *= 64
    same(m @ b, before)
    m.refresh(a)
    same(m @ b, before / 64, rtol=1e-9)
    for other in (a + sparse.eye_array(24**3, k=5), a * np.nan):
        with pytest.raises(ValueError, match=r"same pattern|NaN"):
            m.refresh(other)
    same(m @ b, before / 64, rtol=1e-9)


@pytest.mark.parametrize("make", PRECONDITIONERS)
def test_what_preconditioners_refuse(make):
    with pytest.raises(np.linalg.LinAlgError, match="row 1"):
        make(sparse.csr_array([[1.0, 1], [1, 0]]))
    with pytest.raises(ValueError, match="square"):
        make(sparse.eye_array(2, 3))
    with pytest.raises(ValueError, match="preconditioner must have"):
        linalg.cg(hermitian(), np.ones(576), M=make(sparse.eye_array(3)))


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex128"])
def test_direct_solves(dtype):
    order = np.random.default_rng(0).permutation(576)  # Most of the diagonal is then zero.
    for a in (convection().astype(dtype), convection().astype(dtype)[order].tocsc()):
        b, bound = sample((576, 3), dtype), 1e-5 if dtype == "float32" else 1e-13
        factors = linalg.splu(a)
        assert residual(a, linalg.spsolve(a, aw.asarray(b)[:, 1]), b[:, 1]) < bound
        assert residual(a, factors.solve(b), b) < bound
        assert residual(a, linalg.factorized(a)(b[:, 0] * 1j), b[:, 0] * 1j) < bound
    assert linalg.gmres(a, b[:, 0], M=linalg.spilu(a))[1] == 0


def test_direct_solves_say_when_they_copy(device):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        library = linalg.splu(convection()).library
    assert [one.category for one in caught] == [linalg.HostCopyWarning] * (device != "cpu" and library == "SuperLU")


def test_what_direct_solves_refuse():
    for singular in (sparse.csr_array([[1.0, 2], [2, 4]]), sparse.csr_array([[1.0, 2], [0, 0]]), neumann(20)):
        with pytest.raises(np.linalg.LinAlgError, match="singular"):
            linalg.spsolve(singular, np.ones(singular.shape[0]))
    with pytest.raises(ValueError, match="b has the shape"):
        linalg.spsolve(convection(), np.ones(5))


def test_two_thousand_solves_keep_memory_flat(current):
    a = problems.poisson_2d(16).tocoo()
    plan, m, held = sparse.AssemblyPlan(a.row, a.col, a.shape), linalg.amg(a), []
    for step in range(2000):
        assert SOLVERS[step % 4](plan.assemble(a.data * (1 + step)), aw.ones(256), M=m, rtol=0.01)[1] == 0
        held.append(current.used_bytes + current.spare_bytes)
    assert held[-1] == held[20]


@pytest.mark.cpu
def test_the_kernels_in_a_gpus_shape_draw_no_finding():
    with aw.Device("cpu"), aw.check(library=True) as report:
        a, b = problems.twenty_seven_point(7) + problems.poisson(7), sample(343)
        for solve, make in zip(SOLVERS, PRECONDITIONERS, strict=True):
            assert residual(a, solve(a, b, M=make(a))[0], b) < 1e-5
        long = sparse.vstack([sparse.csr_array(np.ones((1, 1200))), sparse.eye_array(1200)])
        same(long @ np.ones(1200), np.r_[1200.0, np.ones(1200)])
    assert not report.findings
