"""What only an OpenCL device has or lacks. Arrays, Python kernels and solvers run on it in their own tests."""

import gc
import runpy

import anywarp as aw
import numpy as np
import pytest
from anywarp import cuda
from conftest import ROOT, back_ends, command, python, same, sample

SOURCE = """
typedef struct { float scale; int shift; } Line;
typedef float real;
__kernel void saxpy(float a, __global const float* x, __global real* y, int n) {
  int i = get_global_id(0);
  if (i < n) y[i] += a * x[i];
}
__kernel void sums(__global const int* x, __global int* out, __local int* part) {
  int t = get_local_id(0);
  part[t] = x[get_global_id(0)];
  for (int reach = get_local_size(0) / 2; barrier(CLK_LOCAL_MEM_FENCE), reach > 0; reach /= 2)
    if (t < reach) part[t] += part[t + reach];
  if (t == 0) out[get_group_id(0)] = part[0];
}
__kernel void kinds(__global float4* out, Line line, int2 pair, uchar small) {
  *out = (float4)(line.scale, line.shift, pair.x - pair.y, small);
}"""


@pytest.fixture(autouse=True)
def opencl():
    if "opencl" not in back_ends():
        pytest.skip("no OpenCL device")
    with aw.Device("opencl") as device:
        yield device


@pytest.fixture
def module():
    return aw.Module(SOURCE, language="opencl")


def test_it_is_listed_and_chosen_only_by_name(opencl):
    assert f"opencl:0: {opencl.name}" in command("devices").stdout
    show = "print(aw.ones(1).device.id)"
    assert python(show, "opencl:0").stdout == python(show, "opencl").stdout == "opencl:0\n"
    assert not python(show, "auto").stdout.startswith("opencl")
    assert "opencl:99" in python(show, "opencl:99").stderr


def test_kernels_in_opencl_c(module):
    x, y = aw.arange(1000, dtype=aw.float32), np.ones(1000, np.float32)
    module["saxpy"][16, 64](2.0, x, y, 1000)
    np.testing.assert_array_equal(y, 2 * np.arange(1000) + 1)
    host = sample(256, np.int32)
    module["sums"][4, 64](host, out := aw.zeros(4, aw.int32), 64 * 4)
    same(out, host.reshape(4, 64).sum(1, dtype=np.int32))
    line = np.array((1.5, 7), [("scale", "f4"), ("shift", "i4")])[()]
    module["kinds"][1, 1](out := aw.zeros(4, aw.float32), line, (9, 4), 255)
    same(out, np.float32([1.5, 7, 5, 255]))


def test_arguments_are_checked(module):
    x = aw.zeros(64, aw.float32)
    for error, message, arguments in [
        (TypeError, "argument 3.*float64", (1.0, x, aw.zeros(64), 64)),
        (TypeError, "4 arguments", (1.0, x, x)),
        (OverflowError, "argument 4", (1.0, x, x, 2**31)),
        (ValueError, "argument 2", (1.0, x[::2], x, 32)),
        (NotImplementedError, "argument 2 starts 4 bytes into", (1.0, x[1:], x, 32)),
    ]:
        with pytest.raises(error, match=message):
            module["saxpy"][1, 64](*arguments)
    with pytest.raises(aw.LaunchError, match="local memory"):
        module["sums"][1, 64](x.view(aw.int32), x.view(aw.int32), 2**30)


def test_a_view_that_opencl_can_name_is_used_in_place(module):
    x = aw.ones(2048, aw.float32)
    module["saxpy"][1, 64](1.0, x[:64], x[1024:], 64)
    same(x, np.float32(1 + (np.arange(2048) // 64 == 16)))


def test_options_headers_and_messages(tmp_path):
    (folder := tmp_path / "a földer").mkdir()
    (folder / "far.h").write_text("#define FAR 100")
    path = tmp_path / "my kernel.cl"
    source = '\ufeff#include "near.h"\r\n#include <far.h>\r\n__kernel void k(__global int* x) { *x = NEAR + FAR + N; }'
    path.write_bytes(source.encode())
    options = ["-DN=1 + 2", "-I", str(folder), "-cl-mad-enable"]
    aw.Module(path, language="opencl", options=options, headers={"near.h": "#define NEAR 20"})["k"][1, 1](
        x := np.zeros(1, np.int32)
    )
    assert x[0] == 123
    ignores_line_directives = "NVIDIA" in aw.Device().name
    with pytest.raises(aw.CompileError, match="missing" if ignores_line_directives else r"kernel\.cl:2.*missing"):
        aw.Module("__kernel void k(void) {\n  missing = 1;\n}", language="opencl")


def test_events_time_a_kernel(module):
    x, stream = aw.ones(1 << 20, aw.float32), aw.Stream()
    start = stream.record()
    module["saxpy"][1 << 14, 64, stream](1.0, x, x, x.size)
    assert (end := stream.record()).seconds_since(start) > 0
    assert end.done
    assert aw.benchmark(module["saxpy"][1 << 14, 64], 0.0, x, x, x.size).kernel.median > 0


def test_what_it_cannot_do_is_refused_by_name(opencl, folder, module):
    x = aw.ones((4, 4), aw.float32)
    for message, work in [
        (r"CUDA C\+\+ source", lambda: aw.Module("__global__ void k() {}")),
        ("OpenCL C source", lambda: aw.Module(SOURCE, language="opencl", device="cpu")),
        ("factorisations", lambda: aw.linalg.inv(x)),
        ("FFT", lambda: aw.fft.fft(x)),
        ("pinned", lambda: aw.pinned_empty(4, np.int32)),
        ("profiler", lambda: aw.profile().__enter__()),
        ("addresses", x.__dlpack__),
    ]:
        with pytest.raises((NotImplementedError, BufferError), match=message):
            work()
    with pytest.raises(NotImplementedError, match="checker cannot run OpenCL C"), aw.check():
        module["saxpy"][1, 16](1.0, x, x, 16)
    with pytest.raises((NotImplementedError, aw.OutOfMemoryError), match=r"largest allocation|are free"):
        aw.evaluate(aw.empty(opencl.max_allocation_bytes + 1, aw.uint8))
    assert "cannot run programs" in folder.run_source("int main() {}", device="opencl").stderr


def shuffles(x):
    x[0] = cuda.shfl_sync(0xFFFFFFFF, x[1], 0)


def prints(x):
    print(x[0])


def mixes_memories(x):
    tile = cuda.shared.array(8, np.int32)
    for _ in range(x[0]):
        tile[x[1]] += 1
        tile, x = x[:8], tile
    x[2] = tile[3]


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (shuffles, "warp operations"),
        (prints, "print"),
        (mixes_memories, "different kinds of memory"),
    ],
)
def test_python_kernels_that_it_cannot_run(function, message):
    with pytest.raises(NotImplementedError, match=f"{function.__name__}.*{message}"):
        cuda.jit(function)[1, 32](aw.zeros(8, aw.int32))


def test_a_device_without_float64(monkeypatch):
    monkeypatch.setenv("ANYWARP_OPENCL_FLOAT64", "off")
    done = python(
        """
        from anywarp import cuda
        x = aw.arange(1000, dtype=aw.float32)
        print(aw.sqrt(x * 0.25)[64].item(), x.mean().item(), aw.sort(-x)[0].item(), (x > 2.5).cumsum()[-1].item())
        def third(x): x[0] = x[1] / 3.0 + 0.1
        for work in (lambda: aw.ones(3), lambda: x.astype(aw.float64), lambda: cuda.jit(third)[1, 1](x)):
            try:
                work()
            except NotImplementedError as error:
                print("float64" in str(error))
        """,
        "opencl",
    )
    assert done.stdout.split() == ["4.0", "499.5", "-999.0", "997", "True", "True", "True"], done.stderr


def test_the_checker_replays_python_kernels():
    @cuda.jit
    def overrun(x):
        x[cuda.grid(1)] = 1

    with pytest.raises(aw.CheckError, match="out-of-bounds"), aw.check():
        overrun[1, 32](aw.zeros(30))


def test_pyopencl_shares_memory_both_ways():
    arrays = pytest.importorskip("pyopencl.array")
    ours = aw.arange(12, dtype=aw.float32)
    theirs = aw.opencl.to_pyopencl(ours[4:])
    theirs += 100
    same(ours, np.float32([0, 1, 2, 3, *range(104, 112)]))
    del ours
    gc.collect()
    aw.evaluate(aw.zeros(12, aw.float32))
    assert theirs.get().tolist() == list(range(104, 112))

    theirs = arrays.to_device(aw.opencl.queue(), np.arange(12).reshape(3, 4))
    aw.asarray(theirs[1:, ::-2])[:] = -1
    assert theirs.get().tolist() == [[0, 1, 2, 3], [4, -1, 6, -1], [8, -1, 10, -1]]


def test_pyopencl_with_a_context_of_its_own(opencl):
    pyopencl, arrays = pytest.importorskip("pyopencl"), pytest.importorskip("pyopencl.array")
    context = pyopencl.Context([aw.opencl.queue().device])
    queue = pyopencl.CommandQueue(context)
    theirs = arrays.arange(queue, 5, dtype=np.int32)
    ours = aw.opencl.from_pyopencl(theirs)
    ours *= 2
    aw.synchronize()
    assert theirs.get().tolist() == [0, 2, 4, 6, 8]
    assert ours.device.id.startswith(f"{opencl.id}+")
    same(ours.to_device(opencl) + 1, np.int32([1, 3, 5, 7, 9]))


def test_the_self_test_covers_every_device():
    done = command("doctor", "--self-test")
    reports = done.stdout.split("\nself-test of ")[1:]
    assert [report.split(",")[0] for report in reports] == [device.id for device in aw.devices()]
    assert [report.count("passed") for report in reports] == [11] * len(reports), done.stdout


def test_the_example_splits_a_job():
    split = runpy.run_path(ROOT / "examples/two_back_ends.py")["escape_times"]
    np.testing.assert_array_equal(split([aw.Device("opencl"), aw.Device("cpu")], 96), split([aw.Device("cpu")], 96))
