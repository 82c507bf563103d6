"""Random kernels give the same bits on both engines, with every instruction set, and on a GPU."""

import pytest
import random_kernels
from conftest import ROOT, instruction_sets

KERNELS = 10
RECORDED = (ROOT / "tests" / "programs" / "random_kernels.txt").read_text().splitlines()


def digests(folder, seed, *flags, device="cpu", **environment):
    done = folder.run_source(random_kernels.program(seed, KERNELS), "-w", *flags, device=device, env=environment)
    assert (done.stderr, done.returncode) == ("", 0)
    lines = done.stdout.splitlines()
    assert len(set(lines)) == KERNELS
    assert all(line.endswith(" 0") for line in lines)
    return lines


@pytest.mark.cpu
@pytest.mark.parametrize("seed", range(100, 120))
def test_engines_agree(folder, seed):
    expected = digests(folder, seed, ANYWARP_CPU_ENGINE="scalar")
    for isa in instruction_sets() if seed % 5 == 0 else instruction_sets()[:2]:
        assert digests(folder, seed, ANYWARP_CPU_ENGINE="simd", ANYWARP_CPU_ISA=isa) == expected, isa


@pytest.mark.parametrize("seed", range(len(RECORDED) // KERNELS))
def test_as_on_a_gpu(folder, seed, device):
    found = digests(folder, seed, "-fmad=false", device=device, ANYWARP_CPU_ENGINE="simd")
    assert found == RECORDED[seed * KERNELS : (seed + 1) * KERNELS]
