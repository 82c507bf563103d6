"""Kernels from Python: every argument is converted or refused."""

import ctypes

import anywarp as aw
import numpy as np
import pytest
from conftest import python, same

pytestmark = pytest.mark.usefixtures("current")
SOURCE = """
#include <stdint.h>
#include <stdio.h>
#include <math.h>
#include <cmath>
#include <cuda_fp16.h>
#include <cooperative_groups.h>
constexpr int kUnused = 3;
class Hidden { static constexpr int kValue = 4; };
struct Particle { char kind; double mass; };
enum class Colour : unsigned char { red = 200 };
extern "C" __global__ void saxpy(float a, const float* __restrict__ x, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}
__global__ void mixed(double* out, char c, int4 v, Particle p, __half h, Colour colour, bool b, uint64_t u, float2 z) {
  const double all[] = {double(c), double(v.w), p.mass, __half2float(h), double(int(colour)), double(b),
                        double(u), z.y};
  for (int i = 0; i < 8; ++i) out[i] = all[i];
}
__global__ void pointers(const float4* quads, Particle* particles, void* any) {
  particles[1].mass = any ? -1 : quads[1].x;
}
namespace space {
__global__ void pi(double* out) { *out = std::floor(M_PI * 100) + (INFINITY > FLT_MAX) + isnan(NAN); }
}
__global__ void twice(int16_t* x) { *x *= 2; }
__global__ void twice(float* x) { *x *= 2; }
template <typename T, int N> __global__ void __launch_bounds__(64) reverse(T* x) {
  __shared__ T tile[N];
  tile[threadIdx.x] = x[threadIdx.x];
  __syncthreads();
  x[threadIdx.x] = tile[N - 1 - threadIdx.x];
}
"""
PARTICLE = np.dtype([("kind", "i1"), ("mass", "f8")], align=True)


@pytest.fixture
def module(current):
    return aw.Module(SOURCE, names=["reverse<float, 8>"], device=current)


def test_a_launch(module):
    x, y = aw.arange(100, dtype=aw.float32), aw.ones(100, aw.float32)
    before = y + 0
    module["saxpy"][2, 64](2.0, x * 2, y, np.int64(100))
    same(y, np.arange(100, dtype=np.float32) * 4 + 1)
    same(before, np.ones(100, np.float32))
    assert module["saxpy"].parameters == ("float", "const float*", "float*", "int")


def test_numpy_arrays_are_copied_in_and_back(module):
    x, y = np.broadcast_to(np.float32(3), 4), np.ones((2, 4), np.float32)[:, ::2].T
    module["saxpy"][1, 4](2, x, y, 3)
    assert y.tolist() == [[7, 7], [7, 1]]
    module["saxpy"][1, 4](1, y, y, 4)
    assert y.tolist() == [[14, 14], [14, 2]]


class CParticle(ctypes.Structure):
    _fields_ = (("kind", ctypes.c_char), ("mass", ctypes.c_double))


@pytest.mark.parametrize(
    "particle", [np.array((1, 2.5), PARTICLE), np.array([(1, 2.5)], PARTICLE)[0], CParticle(b"a", 2.5)]
)
def test_values_of_every_kind(module, particle):
    out = aw.empty(8)
    module["mixed"][1, 1](out, 65, (1, 2, 3, 4), particle, 0.5, 200, True, 2**63, 1 + 6j)
    assert out.tolist() == [65, 4, 2.5, 0.5, 200, 1, 2**63, 6]


def test_pointers_to_structs(module):
    particles = np.zeros(2, PARTICLE)
    module["pointers"][1, 1](aw.arange(8, dtype=aw.float32), particles, None)
    assert particles["mass"].tolist() == [0, 4]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        ("saxpy[1, 1](2.0, x, x, 2**31)", OverflowError,
         r"argument 4 \(`int`\) got 2147483648, which is out of its range"),
        ("saxpy[1, 1](2.0, x, x, 1.0)", TypeError, "argument 4 .* got the float 1"),
        ("saxpy[1, 1](1e300, x, x, 1)", OverflowError, "argument 1"),
        ("saxpy[1, 1](2.0, aw.ones(3), x, 1)", TypeError,
         r"saxpy: argument 2 \(`const float\*`\) got a float64 array; convert it with x.astype\(aw.float32\)"),
        ("saxpy[1, 1](2.0, np.ones(3), x, 1)", TypeError, "float64 array"),
        ("saxpy[1, 1](2.0, x, x)", TypeError, "takes 4 arguments, and got 3"),
        ("saxpy[1, 1](x, 2.0, x, 1)", TypeError, "argument 1 .* got an array"),
        ("saxpy[1, 1](2.0, 4096, x, 1)", TypeError, "argument 2 .* got a number"),
        ("saxpy[1, 1](2.0, [1.0], x, 1)", TypeError, "got a list"),
        ("saxpy[1, 1](2.0, x[::2], x, 1)", ValueError, "strided view"),
        ("saxpy[1, 1](2.0, x.reshape(2, 4).T, x, 1)", ValueError, "transposed"),
        ("saxpy[1, 1](2.0, host[1:], host[:2], 1)", ValueError, "overlaps"),
        ("saxpy[1, 1](2.0, x, np.broadcast_to(host, 8), 1)", ValueError, "read-only"),
        ("pointers[1, 1](x[1:5], x, None)", ValueError, "not aligned to 16 bytes"),
        ("pointers[1, 1](x, np.zeros(2, 'i1,f8'), None)", TypeError, "9-byte structs; its elements have 16"),
        ("mixed[1, 1](aw.ones(8), 0, (1, 2, 3), 0, 0, 0, 0, 0, 0)", TypeError, "3 numbers; it takes 4"),
        ("mixed[1, 1](aw.ones(8), 0, (1, 2, 3, 4), np.zeros((), 'i1,f8'), 0, 0, 0, 0, 0)", TypeError, "align=True"),
        ("mixed[1, 1](aw.ones(8), 0, (1, 2, 3, 4), bytes(8), 0, 0, 0, 0, 0)", TypeError, "8 bytes .* it takes 16"),
        ("saxpy(2.0, x, x, 1)", TypeError, "needs a grid and a block"),
        ("saxpy[1, 1](2.0, x, x, n=1)", TypeError, "by position"),
        ("saxpy[8 / 4, 1]", TypeError, "the grid is the float 2"),
        ("saxpy[1, (32, 33)](2.0, x, x, 1)", aw.LaunchError, "1056 threads, and the limit is 1024"),
        ("saxpy[(1, 65536), 1](2.0, x, x, 1)", aw.LaunchError, "gridDim.y is 65536, and must be from 1 to 65535"),
        ("saxpy[1, 1, None, 2**20](2.0, x, x, 1)", aw.LaunchError, "shared memory, and the limit is"),
        ("module['reverse<float, 8>'][1, 128](x)", aw.LaunchError, "__launch_bounds__ allow 64"),
        ("module['saxy']", ValueError, "did you mean `saxpy`"),
        ("module['twice']", ValueError, "overloaded"),
    ],
)  # fmt: skip
def test_refusal(module, call, error, message):
    names = {name: module[name] for name in ("saxpy", "mixed", "pointers")}
    with pytest.raises(error, match=message):
        eval(
            call,
            {
                "aw": aw,
                "np": np,
                "module": module,
                "x": aw.ones(8, aw.float32),
                "host": np.ones(8, np.float32),
                **names,
            },
        )


def test_names(module, current):
    x, out, short = aw.arange(8, dtype=aw.float32), aw.empty(1), aw.ones(1, aw.int16)
    module["reverse<float, 8>"][1, 8](x)
    module["reverse<float,2>"][1, 2](x)  # Compiled late.
    module["space::pi"][1, 1](out)
    module["_Z5twicePs"][1, 1](short)
    assert (x[:3].tolist(), float(out[0]), int(short[0])) == ([6, 7, 5], 316, 2)
    kernel = module["reverse<float, 8>"]
    assert (kernel.shared_bytes, kernel.local_bytes, kernel.max_threads_per_block) == (32, 0, 64)
    assert kernel.registers is None if current.id == "cpu" else kernel.registers > 0


def test_variables_are_arrays():
    module = aw.Module("""
        __constant__ float weights[2][3] = {{1, 2, 3}, {4, 5, 6}};
        namespace space { __device__ int16_t count; }
        template <int N> __global__ void late() {}
        __global__ void step() { space::count += weights[1][0]; }""")
    weights, count = module["weights"], module["space::count"]
    module["step"][1, 1]()
    before = count + 0
    weights *= 10
    module["step"][1, 1]()
    same(weights, np.float32([[10, 20, 30], [40, 50, 60]]))
    same(count, np.int16(44))
    assert int(before) == 4
    with pytest.raises(ValueError, match=r'names=\["late<1>"\]'):
        module["late<1>"]


def test_options_headers_and_files(tmp_path):
    folder = tmp_path / "a folder, caf\u00e9"
    folder.mkdir()
    source = folder / "k.cu"
    source.write_bytes(
        b'\xef\xbb\xbf#include "own.h"\r\n#include <given.h>\r\n// caf\xe9\r\n'
        b"__global__ void k(int* x) { *x = A + B + C; }"
    )
    for value in (1, 2):
        (folder / "own.h").write_text(f"#define A {value}")
        x = np.zeros(1, np.int32)
        aw.Module(source, options="-DB=10 -O3 --use_fast_math -std=c++20", headers={"given.h": "#define C 100"})["k"][
            1, 1
        ](x)
        assert x[0] == 110 + value
    with pytest.raises(aw.CompileError, match=r"kernel\.cu[:(]2.*oops"):
        aw.Module("\n__global__ void k() { oops; }")
    with pytest.raises(NotImplementedError, match="-l, -L"):
        aw.Module("", options=["-lm"])


def test_after_a_fault(device):
    done = python(
        """
        x = aw.asarray(np.ones(4))
        aw.Module("__global__ void bad(int* p) { *p = 1; }")["bad"][1, 1](None)
        for attempt in (aw.synchronize, lambda: print((x + 1).get()), lambda: print(aw.devices()[-1])):
            try:
                attempt()
            except aw.KernelError as error:
                print(type(error).__name__, error)
        """,
        device,
    )
    fault, later, _ = done.stdout.splitlines()
    assert (done.returncode, done.stderr) == (0, "")
    if device == "cpu":
        assert (fault, later) == ("KernelError bad<<<1, 1>>> used a null pointer", "[2. 2. 2. 2.]")
    else:
        assert fault.startswith("KernelError a kernel faulted")
        assert later.startswith("DeviceLostError")
        assert "Restart the process" in later


@pytest.mark.parametrize("shape", ["1, 1", "64, 256"])
@pytest.mark.parametrize(
    "loop", ["for (;;) *p += 1;", "while (*p >= 0) { *p = sin(double(*p)) > 2; __syncthreads(); }"]
)
def test_ctrl_c_stops_an_endless_kernel(device, shape, loop):
    if device != "cpu":
        pytest.skip("a GPU's kernel cannot be stopped")
    done = python(
        f"""
        import os, signal, threading
        signal.signal(signal.SIGINT, signal.default_int_handler)
        spin = aw.Module("__global__ void spin(volatile int* p) {{ {loop} }}")["spin"][{shape}]
        x = aw.zeros(1, aw.int32)
        spin(x), spin(x)
        behind = aw.arange(5).sum()
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            aw.synchronize()
        except KeyboardInterrupt:
            print(behind)
        """,
        device,
    )
    assert (done.stdout, done.stderr, done.returncode) == ("10\n", "", 0)


def test_exit_is_clean_and_shows_what_kernels_printed(device):
    done = python(
        """
        import threading
        def churn():
            while True:
                float(aw.arange(1000).sum())
        threading.Thread(target=churn, daemon=True).start()
        kept = aw.pinned_empty(4), aw.Stream(), aw.Event(), aw.ones(9) * 2
        aw.Module('__global__ void k() { printf("bye\\\\n"); }')["k"][1, 1]()
        """,
        device,
    )
    assert (done.stdout, done.stderr, done.returncode) == ("bye\n", "", 0)


def test_benchmark_evaluates_and_tells_the_parts_apart(current):
    x, host = aw.asarray(np.ones(1000)), np.ones(1000)
    before = current.launches
    timing = aw.benchmark(lambda a: {"result": aw.cbrt(a) - 1}, x, repeat=3)
    assert current.launches - before == 5
    assert (len(timing.total.runs), timing.copy.runs) == (3, (0, 0, 0))
    assert current.name in repr(timing)
    assert min(aw.benchmark(aw.asarray, host, repeat=2).copy.runs) > 0


@pytest.mark.usefixtures("current")
def test_kernels_launch_kernels():
    source = """
    __device__ int blocks;
    __global__ void branch(int* depths, char depth, int2 limit) {
      if (threadIdx.x == 0) atomicAdd(&blocks, 1), atomicAdd(&depths[depth], 1);
      if (depth + 1 < limit.y) branch<<<2, 2>>>(depths, depth + 1, limit);
    }"""
    module, depths = aw.Module(source, options="-rdc=true"), aw.zeros(4, aw.int32)
    module["branch"][2, 2](depths, 0, (0, 3))
    assert (depths.tolist(), int(module["blocks"])) == ([2, 8, 32, 0], 42)
