"""HIP source, and `anywarp translate`."""

import random
import re

import anywarp as aw
import numpy as np
import pytest
from conftest import ROOT, command

PROGRAM = """#include <hip/hip_runtime.h>
#include <cstdio>
__constant__ int scale;
template <typename T, int kStep>
__global__ void total(const T* x, T* out) {
  HIP_DYNAMIC_SHARED(T, parts)
  T own = x[hipBlockIdx_x * hipBlockDim_x + hipThreadIdx_x] * scale + kStep;
  for (int reach = warpSize / 2; reach > 0; reach /= 2) own += __shfl_down(own, reach);
  if (threadIdx.x % warpSize == 0) parts[threadIdx.x / warpSize] = own;
  __syncthreads();
  if (threadIdx.x < blockDim.x / warpSize) atomicAdd(out, parts[threadIdx.x]);
}
int main() {
  int *host, *x, *out, two = 2;
  hipStream_t stream;
  hipDeviceProp_t properties;
  hipGetDeviceProperties(&properties, 0);
  hipStreamCreate(&stream);
  hipHostMalloc(&host, 256 * sizeof(int));
  hipMalloc(&x, 256 * sizeof(int));
  hipMallocManaged(&out, sizeof(int));
  for (int i = 0; i < 256; ++i) host[i] = i;
  *out = 0;
  hipMemcpyToSymbol(HIP_SYMBOL(scale), &two, sizeof two);
  hipMemcpyAsync(x, host, 256 * sizeof(int), hipMemcpyHostToDevice, stream);
  hipLaunchKernelGGL(HIP_KERNEL_NAME(total<int, 1>), dim3(2), dim3(128), 4 * sizeof(int), stream, x, out);
  const hipError_t error = hipStreamSynchronize(stream);
  printf("%d %d %d\\n", *out, properties.warpSize, error == hipSuccess);
  hipFree(x), hipFree(out), hipHostFree(host), hipStreamDestroy(stream);
}
"""
PRINTED = "65536 32 1\n"


def translate(folder, source, *words, name="in.cu"):
    folder.write(name, source)
    done = command("translate", name, *words, cwd=folder.path, text=False)
    return done.stdout.decode(), done.stderr.decode(), done.returncode


@pytest.mark.parametrize("name", ["main.hip", "main.cpp"])
def test_a_program(folder, device, name):
    folder.write(name, PROGRAM)
    done = folder.run(name, "--offload-arch=gfx90a", device=device)
    assert done.stdout == PRINTED, done.stderr


@pytest.mark.cpu
def test_the_checker_and_the_profiler(folder):
    folder.write("good.hip", PROGRAM)
    folder.write("racy.hip", PROGRAM.replace("  __syncthreads();", ""))
    assert command("check", "good.hip", cwd=folder.path).returncode == 0
    assert re.search(
        r"data-race.*between lines 9 and 11", command("check", "racy.hip", cwd=folder.path).stderr, re.DOTALL
    )
    assert "total<int, 1>" in command("profile", "--device", "cpu", "good.hip", cwd=folder.path).stderr


@pytest.mark.usefixtures("current")
def test_a_module():
    source = (
        "#include <hip/hip_runtime.h>\n__global__ void k(int* x) { x[hipThreadIdx_x] = __shfl_xor(hipThreadIdx_x, 1); }"
    )
    aw.Module(source)["k"][1, 32](x := np.zeros(32, np.int32))
    np.testing.assert_array_equal(x, np.arange(32) ^ 1)


def test_what_has_no_twin_fails_by_name(folder, device):
    folder.write("main.hip", "#include <hip/hip_runtime.h>\nint main() { hipExtMallocWithFlags(0, 0, 0); }")
    done = folder.run("main.hip", device=device)
    assert done.returncode != 0
    assert "hipExtMallocWithFlags" in done.stderr


def test_translated_to_cuda_and_back_it_prints_the_same(folder, device):
    cuda, notes, _ = translate(folder, PROGRAM, name="in.hip")
    assert ("hip" in cuda.lower(), notes) == (False, "")
    assert "total<int, 1><<<dim3(2), dim3(128), 4 * sizeof(int), stream>>>(x, out);" in cuda
    assert folder.run_source(cuda, device=device).stdout == PRINTED
    assert translate(folder, cuda, "-o", "back.hip")[2] == 0
    assert "cuda" not in (folder.path / "back.hip").read_text()
    assert folder.run("back.hip", device=device).stdout == PRINTED


@pytest.mark.parametrize("name", ["streams_graphs", "symbols", "heat_pitched", "api_errors"])
def test_recorded_programs_print_the_same_as_hip(folder, device, name):
    programs = ROOT / "tests/programs"
    assert command("translate", programs / f"{name}.cu", "-o", folder.path / "main.hip").returncode == 0
    done = folder.run("main.hip", "-I", programs, device=device)
    assert done.stdout == (programs / f"{name}.out").read_text(), done.stderr


def test_only_code_changes(folder):
    source = '\ufeff// cudaFree é\r\nauto s = "cudaFree"; int my_cudaFree;\r\nint e = cudaFree(0); /* cudaFree */'
    expected = "\ufeff#include <hip/hip_runtime.h>\r\n" + source[1:].replace("cudaFree(", "hipFree(")
    assert translate(folder, source, name="my é.cu") == (expected, "", 0)
    assert translate(folder, "// note\rcudaFree(0);")[0].endswith("\rhipFree(0);")


def test_it_lists_what_needs_a_look(folder):
    lines = {
        "#include <cublas_v2.h>": "<cublas_v2.h> has no twin",
        "int lane = threadIdx.x % 32;": "warp of 32",
        "int n = size % 32;": None,
        "v = __shfl_sync(0xffffffff, v, 0);": "`__shfl_sync` assumes a warp of 32",
        "#define WARP_SIZE 32": "warp of 32",
        "cudaGraphicsGLRegisterBuffer(a, b, c);": "`cudaGraphicsGLRegisterBuffer` has no twin",
        'asm("exit;");': "inline assembly",
    }
    notes = dict(re.findall(r"in\.cu:(\d+): note: (.*)", translate(folder, "\n".join(lines))[1]))
    expected = {str(number): text for number, text in enumerate(lines.values(), 1) if text}
    assert notes.keys() == expected.keys()
    assert all(text in notes[number] for number, text in expected.items())


@pytest.mark.parametrize(
    ("source", "words", "message"),
    [
        ("", ["--to", "sycl"], "hip or cuda, not `sycl`"),
        ("", ["-o", "in.cu"], "exists already"),
        ("", ["other.cu"], "takes one FILE"),
        ("", ["--force"], "unknown option"),
        ("x".encode("utf-16"), [], "UTF-8"),
    ],
)
def test_bad_input(folder, source, words, message):
    text, error, status = translate(folder, source, *words)
    assert (text, status != 0) == ("", True)
    assert message in error


def test_any_text_keeps_its_lines(folder):
    pieces = [
        "hipLaunchKernelGGL(",
        "__shfl(",
        "HIP_SYMBOL(",
        "(",
        ")",
        ")",
        ",",
        ",",
        "k",
        " ",
        "\n",
        '"',
        "/*",
        "*/",
        "#include <",
    ]
    for seed in range(40):
        source = "".join(random.Random(seed).choices(pieces, k=200))
        text, _, status = translate(folder, source, "--to", "cuda")
        assert (status, text.count("\n")) == (0, source.count("\n")), seed
