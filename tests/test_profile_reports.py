"""The profiler's command, its reports, and `aw.profile`."""

import json
from html.parser import HTMLParser

import anywarp as aw
import pytest
from conftest import command, devices

KERNEL = """__global__ void spread(const float* x, float* y) {
  const int i = blockIdx.x * 256 + threadIdx.x;
  y[i] = x[i * STEP] + 0.0f;  // <script>alert("é")</script>
}
"""
PROGRAM = (
    KERNEL
    + """#include <cstdio>
int main() {
  float *x, *y, first;
  cudaMalloc(&x, 1 << 22), cudaMalloc(&y, 1 << 22), cudaMemset(x, 0, 1 << 22);
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  spread<<<128, 256>>>(x, y);
  spread<<<128, 256, 0, stream>>>(x, y);
  cudaMemcpy(&first, y, 4, cudaMemcpyDeviceToHost);
  printf("%g\\n", first);
  return 3;
}"""
)


def profile(folder, *words, device="cpu", step=16):
    folder.write("my file.cu", b"\xef\xbb\xbf" + PROGRAM.replace("\n", "\r\n").encode())
    return command("profile", f"--device={device}", f"-DSTEP={step}", *words, "my file.cu", cwd=folder.path)


def load(folder, name):
    return json.loads((folder.path / name).read_text())


def tags_of(page):
    tags = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(page)
    return tags


def test_each_form_of_the_report(folder, device):
    counts = "cpu" in devices()
    done = profile(folder, "--json=j", "--html=h", "--trace=t", *["--replay"] * counts, device=device)
    assert (done.returncode, done.stdout) == (3, "0\n"), done.stderr
    report = load(folder, "j")
    first, second = report["launches"]
    assert (report["version"], first["kernel"], first["grid"]) == (1, "spread", [128, 1, 1])
    assert first["stream"] != second["stream"]
    assert [(copy["kind"], copy["bytes"]) for copy in report["copies"]] == [("fill", 1 << 22), ("device to host", 4)]
    if device == "cuda":
        assert first["gpu_seconds"] > 0
        assert (first["registers"] > 0, first["spill_bytes"], first["occupancy"]) == (True, 0, 1)
    else:
        assert "gpu_seconds" not in first
        assert "no GPU times" in done.stderr
    events = [event for event in load(folder, "t")["traceEvents"] if event["ph"] == "X"]
    assert sorted(event["name"] for event in events) == ["device to host", "fill", "spread", "spread"]
    assert all(event["dur"] >= 0 and event["ts"] >= 0 for event in events)
    if not counts:
        return
    assert first["global_load_sectors"] == 32 * 1024
    assert "advice[uncoalesced]: my file.cu:3" in done.stderr
    page = (folder.path / "h").read_text()
    assert "&lt;script&gt;alert(" in page
    assert not [tag for tag, attributes in tags_of(page) if tag in {"script", "link"} or "src" in attributes]
    assert sum(tag == "svg" for tag, _ in tags_of(page)) == 4  # Two accesses, the roofline and the timeline.


@pytest.mark.cpu
def test_two_runs_side_by_side(folder):
    profile(folder, "--json=before")
    folder.write(
        "before", b"\xef\xbb\xbf" + json.dumps(load(folder, "before"), indent=1).replace("\n", "\r\n").encode()
    )
    done = profile(folder, "--compare=before", "--json=before", step=1)
    (row,) = [line.split() for line in done.stderr.splitlines() if "global load sectors" in line]
    assert row[-3:] == ["32768", "4096", "0.12"]
    assert load(folder, "before")["launches"][0]["global_load_sectors"] == 4096


@pytest.mark.cpu
@pytest.mark.parametrize(
    ("text", "message"),
    [("", "is no profile"), ('{"version": 1}', "'device'"), ('{"version": 2}', "version 2"), ("[" * 99999, "nested")],
    ids=["empty", "partial", "newer", "deep"],
)
def test_a_bad_file_to_compare(folder, text, message):
    folder.write("before", text)
    done = profile(folder, "--compare=before")
    assert (message in done.stderr, done.stdout) == (True, "")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--gpu=K80"], "choose T4, A100 or H100"),
        (["--profiler=gprof"], "ncu or nsys"),
        (["--profiler-arg=-h"], "needs it"),
        (["--json=my file.cu"], "my file.cu"),
        (["--html=absent/h"], "absent"),
    ],
)
def test_bad_options_are_refused_before_the_run(folder, device, words, message):
    done = profile(folder, *words, device=device)
    assert (message in done.stderr, done.stdout, done.returncode != 0) == (True, "", True)
    assert "spread" in (folder.path / "my file.cu").read_text()


@pytest.mark.cpu
@pytest.mark.parametrize(("tool", "table"), [("ncu", "Throughput on the A100"), ("nsys", "cudaMemcpy")])
def test_the_nearest_tables(folder, tool, table):
    done = profile(folder, f"--profiler={tool}")
    assert f"{tool} needs an NVIDIA GPU. This is not its output" in done.stderr
    assert table in done.stderr


@pytest.mark.cpu
def test_a_kernel_that_faults(folder):
    folder.write(
        "a.cu",
        "__global__ void k(int* p) { *p = 1; }\nint main() { k<<<9, 9>>>(0); return cudaDeviceSynchronize() != 0; }",
    )
    done = command("profile", "--device=cpu", "a.cu", cwd=folder.path)
    assert (done.returncode, "anywarp profile" in done.stderr) == (1, True)


@pytest.mark.usefixtures("current")
def test_from_python(device):
    counts = "cpu" in devices()
    x, y = aw.arange(1 << 19, dtype=aw.float32), aw.zeros(1 << 15, aw.float32)
    reports = []
    for step in (16, 1):
        spread = aw.Module(KERNEL, options=[f"-DSTEP={step}"])["spread"]
        with aw.profile(replay=counts) as report:
            spread[128, 256](x, y)
            assert float((y + 0)[5]) == 5 * step
            with pytest.raises(RuntimeError, match="after its `with` block"):
                report.to_json()
        reports.append(report)
    (launch,) = report.launches
    assert (launch.kernel, "gpu_seconds" in launch) == ("spread", device == "cuda")
    assert "device to host" in [copy.kind for copy in report.copies]
    assert "now / before" in repr(report.compare(reports[0]))
    assert json.loads(report.to_trace())["traceEvents"]
    if counts:
        assert [one.launches[0].global_load_sectors for one in reports] == [32768, 4096]
        assert "y[i] = x[i * STEP]" in reports[0].to_html()


@pytest.mark.usefixtures("current")
def test_array_functions_on_request():
    for library in (False, True):
        with aw.profile(library=library) as report:
            assert float((aw.ones(5000) * 2).sum()) == 10000
        assert bool(report.launches) == library


@pytest.mark.usefixtures("current")
def test_one_at_a_time_and_after_an_exception():
    with pytest.raises(ValueError, match="running already"), aw.profile() as report, aw.profile():
        pass
    assert report.launches == []
    with aw.profile() as report:
        pass
    assert "No kernel was launched" in repr(report)
