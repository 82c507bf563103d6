"""`anywarp run`: files, flags, input and output."""

import select
import signal
import subprocess

import pytest
from anywarp._commands import program
from conftest import command, devices

HELLO = """#include <cstdio>
__global__ void k() { printf("hello\\n"); }
int main() { k<<<1, 1>>>(); cudaDeviceSynchronize(); }
"""


def test_arguments_input_and_status(folder, device):
    source = """#include <iostream>
        int main(int count, char** words) {
          std::string line;
          std::getline(std::cin, line);
          for (int i = 0; i < count; ++i) std::cout << words[i] << '|';
          std::cerr << line;
          return 7;
        }"""
    done = folder.run_source(source, "--", "a b", "--device", "$(id)", "", input="typed\n", device=device)
    assert (done.stdout, done.stderr, done.returncode) == ("main|a b|--device|$(id)||", "typed", 7)


def test_three_languages_and_include_lists(folder, device):
    folder.write("one/a.h", "#define A 1\n")
    folder.write("two/b.h", "#define B 20\n")
    folder.write(
        "count.c", "#include <cuda_runtime.h>\nint count(void) { int new; cudaGetDeviceCount(&new); return new > 0; }\n"
    )
    folder.write("text.cpp", "#include <string>\nstd::string text() { return TEXT; }\n")
    source = """#include <cstdio>
        #include <string>
        #include "a.h"
        #include <b.h>
        extern "C" int count();
        std::string text();
        int main() { printf("%d %s %ld", A + B + C + count(), text().c_str(), __cplusplus); }"""
    flags = [
        "-Ione,two",
        "-D",
        "C=300",
        '-DTEXT="x y"',
        "--std",
        "c++20",
        "-O2",
        "-g",
        "-lineinfo",
        "--use_fast_math",
        "-lm",
    ]
    done = folder.run_source(source, "count.c", "text.cpp", *flags, device=device)
    assert (done.stdout, done.stderr) == ("322 x y 202002", "")


@pytest.mark.cpu
@pytest.mark.parametrize("standard", ["c++11", "c++14", "c++20"])
def test_our_headers_suit_each_standard(folder, standard):
    headers = "#include <cuda_fp16.h>\n#include <cooperative_groups/reduce.h>\n"
    done = folder.run_source(headers + HELLO, f"-std={standard}", "-Xcompiler", "-Wall,-Wextra")
    assert (done.stdout, done.returncode) == ("hello\n", 0), done.stderr


@pytest.mark.parametrize("flags", [[], ["-rdc=true"]])
def test_device_code_across_files(folder, device, flags):
    folder.write(
        "other.cu",
        """__device__ int offset = 100;
        static __device__ int own = 1;
        static __global__ void bump() { ++own; }
        __device__ int twice(int x) { return 2 * x + own; }
        void prepare() { bump<<<1, 1>>>(); }""",
    )
    source = """#include <cstdio>
        extern __device__ int offset;
        static __device__ int own = 1000;
        __device__ int twice(int);
        void prepare();
        static __global__ void bump() { printf("%d", twice(offset) + own); }
        int main() {
          int v = 10; cudaMemcpyToSymbol(offset, &v, 4); prepare(); bump<<<1, 1>>>(); cudaDeviceSynchronize(); }"""
    done = folder.run_source(source, "other.cu", *flags, device=device)
    assert (done.stdout, done.stderr) == ("1022", "")


def test_each_file_has_its_own_copy_of_a_headers_variable(folder, device):
    folder.write("table.cuh", "#include <cstdio>\n__constant__ int table = 5;\n")
    folder.write("other.cu", '#include "table.cuh"\n__global__ void show() { printf("%d", table); }')
    source = """#include "table.cuh"
        __global__ void show();
        int main() { int v = 9; cudaMemcpyToSymbol(table, &v, 4); show<<<1, 1>>>(); cudaDeviceSynchronize(); }"""
    assert folder.run_source(source, "other.cu", device=device).stdout == "5"


def test_ordinary_files(folder, device):
    text = "\ufeff// caf\u00e9\n#define TWO \\\n 2\n" + HELLO
    folder.write("d\u00e9j\u00e0 vu/it's mine.cu", text.replace("\n", "\r\n"))
    done = folder.run("d\u00e9j\u00e0 vu/it's mine.cu", device=device)
    assert (done.stdout, done.stderr) == ("hello\n", "")


def test_no_shell_reads_a_name(folder, device):
    folder.write("a$(touch made).cu", HELLO)
    done = folder.run("a$(touch made).cu", device=device)
    assert done.stdout == "hello\n" if device == "cpu" else "would let a shell interpret" in done.stderr
    assert not (folder.path / "made").exists()


def test_per_thread_streams_and_openmp(folder, device):
    source = """#include <cstdio>
        #include <omp.h>
        __global__ void add(int* total) { atomicAdd(total, 1); }
        int main() {
          int* total;
          cudaMallocManaged(&total, 4);
          *total = 0;
          #pragma omp parallel num_threads(3)
          { add<<<omp_get_thread_num() + 1, 10>>>(total); cudaStreamSynchronize(0); }
          printf("%d", *total);
        }"""
    done = folder.run_source(source, "-Xcompiler", "-fopenmp", "--default-stream", "per-thread", device=device)
    assert (done.stdout, done.stderr) == ("60", "")


def test_static_objects_may_use_the_device(folder, device):
    source = """#include <cstdio>
        __managed__ int level = 4;
        __global__ void twice() { level *= 2; }
        struct Early { Early() { twice<<<1, 1>>>(); cudaDeviceSynchronize(); cudaMalloc(&p, 4); }
          ~Early() { cudaFree(p); } int* p; } early;
        int main() { printf("%d", level); }"""
    done = folder.run_source(source, device=device)
    assert (done.stdout, done.stderr, done.returncode) == ("8", "", 0)


def test_another_architecture_still_runs(folder, device):
    done = folder.run_source(HELLO, "-arch=sm_35", "-gencode", "arch=compute_52,code=sm_52", "-G", device=device)
    assert done.stdout == "hello\n"
    assert ("in place of sm_35" in done.stderr) == (device == "cuda")


def test_output_is_live_and_ctrl_c_stops_an_endless_kernel(folder, device):
    path = folder.write(
        "endless.cu",
        """#include <cstdio>
        __global__ void spin(volatile int* p) { for (;;) *p += 1; }
        int main() {
          int* p; cudaMalloc(&p, 4); spin<<<64, 64>>>(p); printf("started\\n"); cudaDeviceSynchronize(); }""",
    )
    words = ["env", "--default-signal=INT", program("anywarp"), "run", "--device", device, path]
    with subprocess.Popen(words, stdout=subprocess.PIPE) as process:
        try:
            assert select.select([process.stdout], [], [], 120)[0]
            assert process.stdout.readline() == b"started\n"
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == -signal.SIGINT
        finally:
            process.kill()


def test_output_file_and_objects(folder, device):
    folder.write("main.cu", HELLO)
    assert folder.run("-c", "main.cu", device=device).stdout == ""
    assert folder.run("main.o", "-o", "kept", device=device).stdout == "hello\n"
    assert subprocess.check_output([folder.path / "kept"], text=True) == "hello\n"
    done = folder.run("main.o", "-o", "main.cu", device=device)
    assert (done.returncode, (folder.path / "main.cu").read_text()) == (2, HELLO)
    assert "would overwrite" in done.stderr


@pytest.mark.cpu
def test_the_fall_back_is_said_in_one_line(folder):
    path = folder.write("main.cu", HELLO)
    hidden = {"CUDA_VISIBLE_DEVICES": "-1"}
    done = command("run", path, env=hidden)
    assert done.stdout == "hello\n"
    reason = (
        "the NVIDIA GPU is unusable: NVIDIA's driver did not start"
        if "cuda" in devices()
        else "no NVIDIA GPU was found"
    )
    assert done.stderr.startswith(f"anywarp: running on the CPU, since {reason}")
    assert done.stderr.count("\n") == 1
    assert command("run", path, env={"ANYWARP_DEVICE": "cpu"}).stderr == ""
    refused = command("run", "--device=cuda", path, env=hidden)
    assert (refused.stdout, refused.returncode) == ("", 1)
    assert "NVIDIA's driver" in refused.stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["rnu"], "did you mean `run`?"),
        (["run"], "no input file"),
        (["run", "main.cu", "--devise", "cpu"], "did you mean `--device`?"),
        (["run", "main.cu", "--device", "tpu"], "unknown device `tpu`"),
        (["run", "main.cu", "10"], "10: no such file; a program's own arguments follow `--`"),
        (["run", "."], "not a regular file"),
        (["main.cu"], "anywarp run main.cu"),
        (["devices", "x"], "takes no arguments"),
    ],
)
def test_a_wrong_command_line(folder, words, message):
    folder.write("main.cu", HELLO)
    done = command(*words, cwd=folder.path)
    assert (done.stdout, done.returncode) == ("", 2)
    assert message in done.stderr


def test_devices_and_doctor(device):
    assert "warp size           32" in command("devices").stdout
    done = command("doctor")
    assert f"ok      programs on {device}" in done.stdout
    assert done.returncode == 0


def test_doctor_names_a_problem_and_its_remedy(folder):
    done = command("doctor", env={"ANYWARP_CACHE": str(folder.write("a file", "") / "cache")})
    assert done.returncode == 1
    assert "PROBLEM cache" in done.stdout
    assert "to mend it: export ANYWARP_CACHE" in done.stdout


def test_tiles_of_several_warps_and_copies_by_a_group(folder, device):
    source = """#include <cooperative_groups/memcpy_async.h>
        #include <cooperative_groups/reduce.h>
        #include <cstdio>
        namespace cg = cooperative_groups;
        __global__ void k(int* x) {
          __shared__ cg::block_tile_memory<256> scratch;
          __shared__ int own[256];
          auto block = cg::this_thread_block(scratch);
          cg::memcpy_async(block, own, x, sizeof own), cg::wait(block);
          auto tile = cg::tiled_partition<128>(block);
          int sum = 0;
          for (unsigned i = 0; i <= tile.meta_group_rank(); ++i)
            sum += cg::reduce(tile, own[threadIdx.x], cg::plus<int>());
          x[threadIdx.x] = sum;
        }
        int main() {
          int* x;
          cudaMallocManaged(&x, 1024);
          for (int i = 0; i < 256; ++i) x[i] = i;
          k<<<1, 256>>>(x), cudaDeviceSynchronize();
          printf("%d %d", x[77], x[255]);
        }"""
    done = folder.run_source(source, device=device)
    assert done.stdout == f"{sum(range(128))} {2 * sum(range(128, 256))}", done.stderr
