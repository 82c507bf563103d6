import re
import subprocess

import pytest
from anywarp._commands import program
from conftest import ROOT

pytestmark = pytest.mark.cpu

LIBRARY = "__device__ int twice(int x) { return 2 * x; }\n"
MAIN = """#include <cstdio>
__device__ int twice(int);
__global__ void k() { printf("%d", twice(21)); }
int main() { k<<<1, 1>>>(); cudaDeviceSynchronize(); }
"""


def output_of(path):
    return subprocess.check_output([path], text=True, cwd="/", env={})


def test_separate_compilation_through_an_archive(folder):
    folder.write("twice.cu", LIBRARY)
    folder.write("main.cu", MAIN)
    assert folder.nvcc("-dc", "twice.cu", "main.cu", "-arch=sm_70").returncode == 0
    subprocess.run(["ar", "rc", "libtwice.a", "twice.o"], cwd=folder.path, check=True)
    assert folder.nvcc("main.o", "-L.", "-ltwice", "-lcudart").stderr == ""
    assert output_of(folder.path / "a.out") == "42"
    assert "undefined symbol: twice(int)" in folder.nvcc("main.o").stderr


def test_device_code_crosses_files_only_when_asked(folder):
    folder.write("main.cu", MAIN)
    done = folder.nvcc("-c", "main.cu")
    assert done.returncode == 1
    assert "main.cu:3:" in done.stderr
    assert "-rdc=true" in done.stderr


def test_a_shared_library_and_cuda_in_a_cpp_file(folder):
    folder.write("part.cpp", LIBRARY + MAIN.replace("int main()", "void run()"))
    folder.write("main.cpp", "void run();\nint main() { run(); }\n")
    assert folder.nvcc("-x", "cu", "part.cpp", "--shared", "-Xcompiler", "-fPIC", "-o", "libpart.so").stderr == ""
    assert (
        folder.nvcc("main.cpp", "-L.", "-lpart", "-Xlinker", f"-rpath,{folder.path}", "--output-file", "main").stderr
        == ""
    )
    assert output_of(folder.path / "main") == "42"


def test_a_toolkits_headers_do_not_replace_ours(folder):
    folder.write("toolkit/cuda_runtime_api.h", "#error the toolkit's\n")
    folder.write("toolkit/other.h", "int main() {}\n")
    folder.write("main.cu", "#include <cuda_runtime_api.h>\n#include <other.h>\n")
    assert folder.nvcc("main.cu", "-Itoolkit").stderr == ""


def test_the_manuals_cmake_project(folder):
    folder.write(
        "CMakeLists.txt", re.search("```cmake\n(.*?)```", (ROOT / "docs/command-line.md").read_text(), re.S)[1]
    )
    folder.write("main.cu", "void run();\nint main() { run(); return cudaDeviceSynchronize(); }")
    folder.write(
        "kernels.cu", '#include "n.h"\n__global__ void k() { printf("%d", N); }\nvoid run() { k<<<1, 1>>>(); }'
    )
    subprocess.run(
        ["cmake", "-B", "out", "-G", "Ninja", f"-DNVCC={program('anywarp-nvcc')}"], cwd=folder.path, check=True
    )
    for number in "12":
        folder.write("n.h", f"#define N {number}")
        subprocess.run(["cmake", "--build", "out"], cwd=folder.path, check=True)
        assert subprocess.check_output([folder.path / "out/example"], text=True) == number


def test_an_existing_makefile(folder):
    folder.write("n.h", "#define N 1")
    folder.write("main.cu", '#include "n.h"\n' + LIBRARY + MAIN.replace("21", "N"))
    folder.write(
        "Makefile",
        "NVCC ?= nvcc\napp: main.o\n\t$(NVCC) -arch=sm_70 $^ -lcublas -o $@\n"
        "%.o: %.cu\n\t$(NVCC) -O2 -arch=sm_70 -MMD -MP -c $< -o $@\n-include main.d\n",
    )
    for number in (1, 2):
        folder.write("n.h", f"#define N {number}")
        subprocess.run(["make", "-W", "n.h", "NVCC=anywarp-nvcc"], cwd=folder.path, check=True)
        assert output_of(folder.path / "app") == str(2 * number)
