"""Every lesson runs in Jupyter, with each starter, a typical wrong answer, and the solution."""

import re
import shutil
import subprocess

import nbformat
import pytest
from conftest import ROOT, back_ends, command
from nbclient import NotebookClient

COURSE = ROOT / "course"
SOLUTIONS = {cell.id: cell.source for cell in nbformat.read(COURSE / "solutions.ipynb", 4).cells}
# A slip in the solution, and what the mark must then say.
WRONG = {
    "letter_counts": ("counts[65:91] + ", "", "elements are wrong"),
    "stopwatch": ("work()\n    aw.synchronize()", "work()", "the device needed"),
    "standardize": ("axis=0", "", "elements are wrong"),
    "moving_average": ("x[:-2] + x[1:-1] + x[2:]", "x[:-3] + x[1:-2] + x[2:-1]", "shape (197,)"),
    "brighten": ("min(image[row, column] + amount, 255)", "image[row, column] + amount", "wraps around"),
    "add": ("if (i < n) ", "", "out-of-bounds"),
    "scale": ("i += gridDim.x * blockDim.x", "i += blockDim.x", "data-race"),
    "negate": ("row * n + column", "column * n + row", "over budget"),
    "column_sums": ("float sum = 0", "float sum", "uninitialized-read"),
    "block_sums": (
        "__syncthreads();\n    if (t < step) part[t] += part[t + step];",
        "if (t < step) { __syncthreads(); part[t] += part[t + step]; }",
        "barrier-divergence",
    ),
    "histogram": ("atomicAdd(&own[values[i]], 1)", "own[values[i]] += 1", "data-race"),
    "transpose": ("[32][33]", "[33][32]", "over budget"),
    "smoother": ("__constant__", "__device__", "over budget"),
    "pipeline": ("cudaStreamSynchronize(second)", "cudaStreamSynchronize(first)", "missing-sync"),
    "heat_step": ("above = centre;\n    centre = below;", "centre = below;\n    above = centre;", "elements are wrong"),
    "springs": ("-k, -k", "k, k", "elements are wrong"),
    "solve": ("amg", "jacobi", "It took"),
    "omp_dot": (" reduction(+ : sum)", "", "combines"),
    "acc_largest": ("-huge(most)", "0", "should be -1"),
    "cl_saxpy": ("if (i < n) ", "", "Element [1000]"),
    "balances": ("payments < 0", "payments > 0", "elements are wrong"),
    "choices": ('"library"', '"CUDA"', "written and tuned"),
}
MEAN = "mean 2.841696"
PRINTED = {
    "03": ["out-of-bounds"],
    "04": ["\n9\n", "32 threads: 32 of 32"],
    "05": ["uncoalesced", "by_comparison makes 0 "],
    "06": ["data-race"],
    "07": ["with_global makes 25600", "with_constant makes 12800"],
    "08": ["4 stream(s)"],
    "09": [f"\n{MEAN}", f"3 ranks: {MEAN}"],
    "10": ["centre is -0.20"],
    "13": ["hipStream_t", "may assume a warp of 32"],
}
TOOLS = {"OpenMP": "g++", "OpenACC": "gfortran", "SYCL": "icpx", "Julia": "julia"}


def text_of(cell):
    return "".join(one.get("text") or one.get("data", {}).get("text/plain", "") for one in cell.get("outputs", []))


def with_answers(cells):
    """Follows each starter and its mark with the wrong answer and the solution, and their marks."""
    for before, cell in zip([None, *cells], cells, strict=False):
        yield cell
        if before and before.id.startswith("exercise-"):
            old, new, _ = WRONG[before.id.removeprefix("exercise-")]
            assert old in SOLUTIONS[before.id]
            for source in (SOLUTIONS[before.id].replace(old, new), cell.source, SOLUTIONS[before.id], cell.source):
                yield nbformat.v4.new_code_cell(source)


def can_run(framework):
    if framework == "Kokkos":
        return (
            subprocess.run(
                [
                    "g++",
                    "-I/usr/include/trilinos",
                    "-E",
                    "-include",
                    "KokkosCore_config.h",
                    "-xc++",
                    "/dev/null",
                    "-DKOKKOS_MACROS_HPP",
                ],
                capture_output=True,
                check=False,
            ).returncode
            == 0
        )
    return "opencl" in back_ends() if framework == "OpenCL" else shutil.which(TOOLS[framework])


@pytest.mark.cpu
@pytest.mark.parametrize("lesson", sorted(path.name for path in COURSE.glob("[0-9]*.ipynb")))
def test_a_lesson(lesson, device, monkeypatch):
    monkeypatch.setenv("ANYWARP_DEVICE", device)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    notebook = nbformat.read(COURSE / lesson, 4)
    for cell in notebook.cells:
        assert not cell.get("outputs")
        for link in re.findall(r"\]\((\w[^)]+)\)", cell.source) if cell.cell_type == "markdown" else []:
            assert (COURSE / link).is_file()
    notebook.cells = cells = list(with_answers(notebook.cells))
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": COURSE}}).execute()

    for at, name in (
        (at, c.id.removeprefix("exercise-")) for at, c in enumerate(cells) if c.id.startswith("exercise-")
    ):
        if not can_run({"acc_largest": "OpenACC", "cl_saxpy": "OpenCL"}.get(name, "OpenMP")):
            assert text_of(cells[at + 5]).startswith(f"{name}: not marked")
            continue
        starter, wrong, right = (cells[at + step].outputs[-1].data["text/plain"] for step in (1, 3, 5))
        assert starter.startswith(f"{name}: failed")
        assert wrong.startswith(f"{name}: failed")
        assert ("Hint: " in starter, WRONG[name][2] in wrong) == (True, True), wrong
        assert right.startswith(f"{name}: passed"), right
    printed = "\n" + "\n".join(map(text_of, cells))
    assert [words for words in PRINTED.get(lesson[:2], []) if words not in printed] == [], printed
    for framework in {"11": ["OpenMP", "OpenACC"], "12": ["OpenCL", "Kokkos", "SYCL", "Julia"]}.get(lesson[:2], []):
        assert f"NumPy: {MEAN}" in printed
        assert re.search(f"{framework} on .*: {MEAN}" if can_run(framework) else f"NOT RUN: .*{framework}", printed), (
            printed
        )


def test_another_toolchains_error_has_no_traceback(monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    sources = ["%load_ext toolchains", "%%program OpenMP\nint main() { return missing; }"]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    NotebookClient(notebook, allow_errors=True, resources={"metadata": {"path": COURSE}}).execute()
    shown = notebook.cells[1].outputs[0]
    if can_run("OpenMP"):
        assert shown.traceback[0] == "g++ failed with status 1:"
        assert "a.cpp:2:" in "".join(shown.traceback)
    else:
        assert shown.text.startswith("NOT RUN")


def test_the_course_is_copied_but_never_over_a_learners_work(tmp_path):
    def copy():
        return subprocess.run(
            ["anywarp", "course", "--copy-only", tmp_path / "é b"], capture_output=True, text=True, check=False
        )

    assert "kept 0" in copy().stderr
    own, lost = tmp_path / "é b/02_arrays.ipynb", tmp_path / "é b/exercises/lesson02.py"
    own.write_text("mine")
    lost.unlink()
    assert "copied 1 files" in copy().stderr
    assert (own.read_text(), lost.read_text()) == ("mine", (COURSE / "exercises/lesson02.py").read_text())
    shutil.rmtree(own.parent)
    own.parent.write_text("a file")
    assert "could not be copied" in copy().stderr
    assert "python -m anywarp course" in command("course").stderr
