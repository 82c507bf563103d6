"""Times an edited cell in a real notebook kernel, from request to printed output, beside nvcc building the same."""

import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from jupyter_client.blocking.client import BlockingKernelClient
from jupyter_client.manager import start_new_kernel

ROUNDS = 11
CELL = """#include <iostream>
#include <vector>

__global__ void scale(float* data, int n) {{
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) data[i] *= {factor};
}}

int main() {{
  const int n = {n};
  std::vector<float> host(n, 1.0f);
  float* data;
  cudaMalloc(&data, n * sizeof(float));
  cudaMemcpy(data, host.data(), n * sizeof(float), cudaMemcpyHostToDevice);
  scale<<<(n + 255) / 256, 256>>>(data, n);
  cudaMemcpy(host.data(), data, n * sizeof(float), cudaMemcpyDeviceToHost);
  std::cout << host.back() << std::endl;
}}
"""


def time_cell(client: BlockingKernelClient, source: str, expected: int) -> float:
    start = time.perf_counter()
    printed: list[tuple[float, str]] = []

    def note(message: dict) -> None:
        if message["msg_type"] == "stream":
            printed.append((time.perf_counter(), message["content"]["text"]))

    client.execute_interactive("%%cuda --device cpu\n" + source, output_hook=note)
    if "".join(text for _, text in printed) != f"{expected}\n":
        sys.exit(f"the cell printed {printed}")
    return printed[-1][0] - start


def time_nvcc(folder: Path, source: str) -> float:
    (folder / "cell.cu").write_text(source)
    start = time.perf_counter()
    subprocess.run(["nvcc", "cell.cu", "-o", "cell"], cwd=folder, check=True)
    return time.perf_counter() - start


def main() -> None:
    if shutil.which("nvcc") is None:
        sys.exit("this benchmark needs nvcc on PATH, as its peer; it needs no GPU")
    with tempfile.TemporaryDirectory() as folder:
        manager, client = start_new_kernel(stderr=subprocess.DEVNULL)
        try:
            client.execute_interactive(f"import os; os.environ['ANYWARP_CACHE'] = {folder!r}\n%load_ext anywarp")
            print(f"first cell, empty cache: {1000 * time_cell(client, CELL.format(factor=1, n=1), 1):.0f} ms\n")
            print(
                "| threads | edited cell, ms | unchanged, ms | nvcc's build, ms | edited / nvcc |\n"
                "|--:|--:|--:|--:|--:|"
            )
            for offset, n in ((10, 1000), (100, 1 << 20)):
                rounds = []
                for factor in range(offset, offset + ROUNDS):
                    source = CELL.format(factor=factor, n=n)
                    rounds.append(
                        [
                            time_cell(client, source, factor),
                            time_cell(client, source, factor),
                            time_nvcc(Path(folder), source),
                        ]
                    )
                edited, unchanged, nvcc = (1000 * statistics.median(times) for times in zip(*rounds, strict=True))
                print(f"| {n:,} | {edited:.0f} | {unchanged:.0f} | {nvcc:.0f} | {edited / nvcc:.2f} |")
        finally:
            client.stop_channels()
            manager.shutdown_kernel(now=True)


if __name__ == "__main__":
    main()
