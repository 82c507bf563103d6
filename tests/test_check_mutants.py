"""The checker against two oracles: mutants of correct kernels, and every pair of accesses of random ones."""

import contextlib
import itertools
import random
import re

import anywarp as aw
import numpy as np
import pytest
from conftest import ROOT

pytestmark = pytest.mark.cpu
SOURCE = (ROOT / "tests/correct_kernels.cu").read_text()
KERNELS = {found[1]: found for found in re.finditer(r"^__global__ void (\w+).*?^}", SOURCE, re.M | re.S)}
# A guard's condition is still evaluated, and an atomic becomes a plain read and write.
REPLACEMENTS = """#define ALWAYS(condition) ((condition), true)
#define SKIP()
__device__ int plainAdd(int* p, int x) { int old = *p; *p = old + x; return old; }
__device__ int plainExch(int* p, int x) { int old = *p; *p = x; return old; }
__device__ int plainCAS(int* p, int seen, int x) { int old = *p; if (old == seen) *p = x; return old; }
"""
MUTATIONS = {
    "GUARD": "ALWAYS",
    "atomic": "plain",
    "__syncthreads": "SKIP",
    "__syncwarp": "SKIP",
    "__threadfence": "SKIP",
}


def errors(source, name, grid, block, *arguments):
    with aw.Device("cpu"), contextlib.suppress(aw.CheckError), aw.check() as report:
        aw.Module(source, options="-w")[name][grid, block](*arguments)
    return report


def run(source, name):
    numbers = np.random.default_rng(0).integers(0, 10, 250, np.int32)
    return errors(REPLACEMENTS + source, name, 4, 64, numbers, np.zeros(250, np.int32))


@pytest.mark.parametrize("name", KERNELS)
def test_every_mutant_is_caught(name):
    assert run(SOURCE, name).findings == []
    places = list(re.compile("|".join(MUTATIONS)).finditer(SOURCE, *KERNELS[name].span()))
    assert len(places) >= 3
    for place in places:
        report = run(SOURCE[: place.start()] + MUTATIONS[place[0]] + SOURCE[place.end() :], name)
        # A second is another symptom: an overrun beside a race, or a race on what a broken lock protects.
        assert 1 <= len(report.errors) <= 2, f"{place[0]} at line {SOURCE.count(chr(10), 0, place.start()) + 1}"


INTERPRETER = """__global__ void run(const int (*steps)[3], int count, int* x) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  for (int s = 0; s < count; ++s) {
    const int what = steps[s][0], who = steps[s][1], where = steps[s][2];
    if (what == 0) __syncthreads();
    if (what == 1 && who >> (i % 32) & 1) __syncwarp(who);
    if (what == 2 && who == i) x[2 + s] = x[where];
    if (what == 3 && who == i) x[where] = 100 + s;
    if (what == 4 && who == i) atomicAdd(x + where, 1000);
  }
}"""
BARRIER, WARP, READ, WRITE, ATOMIC = range(5)
THREADS = [block + warp + lane for block in (0, 64) for warp in (0, 32) for lane in (0, 1, 2)]


def races(steps):
    """Gives each thread the set of accesses that it comes after."""
    after = {thread: set() for thread in THREADS}
    for number, (what, who, where) in enumerate(steps):
        if what <= WARP:
            members = [thread for thread in THREADS if what == BARRIER or who >> thread % 32 & 1]
            for _, group in itertools.groupby(members, lambda thread: thread // (64 if what == BARRIER else 32)):  # noqa: B023
                together = list(group)
                common = set().union(*(after[thread] for thread in together))
                after.update({thread: set(common) for thread in together})
            continue
        for earlier, (deed, _, place) in enumerate(steps[:number]):
            if deed > WARP and place == where and earlier not in after[who] and (what == WRITE or what != deed):
                return True
        after[who].add(number)
    return False


def test_random_accesses():
    rng = random.Random(1)
    launch = aw.Module(INTERPRETER, device="cpu")["run"][2, 64]
    verdicts = []
    for _ in range(2000):
        threads = rng.sample(THREADS[: rng.choice([3, 6, 12])], 3)
        steps = []
        for what in rng.choices(range(5), [1, 3, 3, 1, 2], k=rng.randrange(2, 8)):
            steps.append((what, rng.choice([3, 5, 6, -1] if what == WARP else threads), rng.randrange(2)))
        with contextlib.suppress(aw.CheckError), aw.check() as report:
            launch(np.array(steps, np.int32), len(steps), np.zeros(12, np.int32))
        verdicts.append(races(steps))
        assert bool(report.errors) == verdicts[-1], steps
    assert 0.3 < np.mean(verdicts) < 0.7
