"""Measures how a program's peak memory grows with the threads of a launch that has no data, on each CPU engine."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

PROGRAM = """#include <cstdio>
#include <cstdlib>
__global__ void count(unsigned long long* total) {
  __shared__ int ones[250];
  ones[threadIdx.x] = 1;
  __syncthreads();
  const int present = __syncthreads_count(ones[249 - threadIdx.x]);
  if (threadIdx.x == 0) atomicAdd(total, present);
}
int main(int, char** argv) {
  unsigned long long* total;
  cudaMallocManaged(&total, sizeof *total);
  *total = 0;
  count<<<atoll(argv[1]) / 250, 250>>>(total);
  cudaDeviceSynchronize();
  return *total != atoll(argv[1]);
}
"""


def peak_mebibytes(program: Path, engine: str, threads: int) -> float:
    child = os.posix_spawn(program, [program, str(threads)], {**os.environ, "ANYWARP_CPU_ENGINE": engine})
    _, status, usage = os.wait4(child, 0)
    if status != 0:
        sys.exit(f"{threads} threads were miscounted on the {engine} engine")
    return usage.ru_maxrss / 1024


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        source, program = Path(folder, "count.cu"), Path(folder, "count")
        source.write_text(PROGRAM)
        subprocess.run([Path(sys.executable).with_name("anywarp-nvcc"), source, "-o", program], check=True)
        print("| engine | 10^5 threads, MiB | 10^8 threads, MiB | ratio |\n|---|--:|--:|--:|")
        for engine in ("simd", "scalar"):
            peak_mebibytes(program, engine, 250)  # Compiles the kernel.
            few, many = (peak_mebibytes(program, engine, threads) for threads in (10**5, 10**8))
            print(f"| {engine} | {few:.1f} | {many:.1f} | {many / few:.2f} |")


if __name__ == "__main__":
    main()
