"""`ttrt perf`: its figures, its trace, and its report in a real browser."""

import html
import json
import os
import re
import shutil

import pytest

from harness.graph import Graph, to_mlir
from harness.tools import BIN, ROOT, call

HOSTILE = "</script><img src=x onerror=document.title=1>"
BROWSER = shutil.which("chromium") or shutil.which("chromium-browser")

# Run inside the page, after its own script.
PROBE = """
const texts = (selector) => [...document.querySelectorAll(selector)].map((n) => n.textContent);
const seen = { title: document.title, images: document.images.length, heading: texts("h1")[0] };
seen.times = texts("tbody td:nth-child(3)").map(parseFloat);
document.querySelectorAll("th button")[2].click();
seen.reversed = texts("tbody td:nth-child(3)").map(parseFloat);
seen.bars = ["timeline", "dram", "l1"].map((id) => document.getElementById(id).children.length);
seen.modules = texts("#by-module:not([hidden]) .module");
seen.kinds = texts("#kinds .module");
seen.summary = texts("#summary")[0];
seen.rooflines = texts("tbody td:last-child").map(parseFloat);
seen.cells = texts("#grid > div").length;
seen.details = [...document.querySelectorAll("tbody tr")].map((row) => {
  row.click();
  return { sources: texts("#sources")[0], kernels: texts("#kernels pre").join() };
});
document.getElementById("search").value = "MATMUL model.mlir";
document.getElementById("search").dispatchEvent(new Event("input"));
seen.found = texts("tbody td.ops");
seen.compared = ["<p>no report", EARLIER].map((page) => {
  compareWith(page);
  return [...texts("#compared"), ...texts("#kinds .module")];
});
document.body.appendChild(document.createElement("output")).textContent = JSON.stringify(seen);
"""


def perf(folder, model, *args):
    done = call("ttrt", "perf", model, *args, cwd=folder)
    return done.stdout, json.loads((folder / "perf_results.json").read_text())[0]["programs"][0]


def matmul(folder, size):
    g = Graph()
    path = folder / f"matmul{size}.mlir"
    path.write_text(to_mlir(g.matmul(*(g.input((size, size), "bf16") for _ in range(2)))))
    return path


def test_time_follows_the_work_and_not_the_host(tmp_path):
    def cycles(size, fidelity, *args):
        options = ["--compile-options", f"fast-math=true math-fidelity={fidelity}"]
        return perf(tmp_path, matmul(tmp_path, size), *options, *args)[1]["modelled_cycles"]

    full = cycles(1024, "hifi4", "--threads", 1)
    # 32^3 tile products of 64 cycles each, over 64 cores.
    assert 32**3 < full < 4 * 32**3
    assert cycles(1024, "hifi4", "--threads", 2, "--loops", 2) == full
    assert cycles(1024, "lofi") < full
    assert cycles(256, "hifi4") < full / 2


@pytest.mark.parametrize("options", ["", "fp32-dest-acc=false math-fidelity=lofi"])
@pytest.mark.parametrize("shape", [(32, 2048, 2048), (1024, 1024, 1024), (2048, 32, 2048)])
def test_nothing_beats_the_hardware(tmp_path, shape, options):
    m, k, n = shape
    g = Graph()
    model = tmp_path / "model.mlir"
    model.write_text(to_mlir(g.matmul(g.input((m, k), "bf16"), g.input((k, n), "bf16"))))
    stats = perf(tmp_path, model, "--compile-options", options)[1]
    # In each cycle: DRAM's peak, both NoCs of each core, and a sixteenth of a tile product.
    assert stats["modelled_cycles"] > 2 * (m * k + k * n + m * n) / 288
    assert stats["modelled_cycles"] > stats["noc_bytes"] / (2 * 32 * stats["cores_used"])
    assert stats["modelled_cycles"] > m * k * n / 32**3 * 16 / 64


def test_lists_ops_by_modelled_time(tmp_path):
    text, stats = perf(tmp_path, ROOT / "examples/mnist.mlir")
    rows = re.findall(r"^ +([\d.]+) +[\d.]+% +(\S+) ", text, re.MULTILINE)
    times = [float(time) for time, _ in rows]
    assert times == sorted(times, reverse=True)
    assert sum(times) == pytest.approx(stats["modelled_cycles"] / 1000, abs=0.1 * len(times))
    assert "modelled" in text and "bound by" in text and "mnist.mlir:" in text


def test_trace_has_slices_that_never_overlap(tmp_path):
    _, stats = perf(tmp_path, ROOT / "examples/convnet.mlir", "--trace", "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    named = {event["tid"] for event in events if event["name"] == "thread_name"}
    ends = {}
    for event in (event for event in events if event["ph"] == "X"):
        assert round(event["ts"] * 1000) >= ends.get(event["tid"], 0)
        ends[event["tid"]] = round((event["ts"] + event["dur"]) * 1000)
    assert set(ends) == named and len(named) > 1
    assert max(ends.values()) == ends[0] == pytest.approx(stats["modelled_cycles"], abs=1)


@pytest.mark.parametrize(
    ("args", "status", "cause"),
    [
        (["--device", "metalium"], 2, "needs the simulator"),
        (["--arch", "blackhole"], 1, "not blackhole"),
        (["--report", "absent/report.html"], 1, "absent/report.html"),
    ],
)
def test_refusals(tmp_path, args, status, cause):
    assert (
        cause
        in call("ttrt", "perf", matmul(tmp_path, 32), *args, cwd=tmp_path, status=status).stderr
    )


@pytest.mark.skipif(not BROWSER, reason="there is no chromium on PATH")
def test_report_in_a_browser(tmp_path):
    g = Graph()
    x = g.input((256, 256), "bf16")
    text = to_mlir(g.softmax(g.matmul(g.exp(x), x), dimension=0), function=f'"{HOSTILE}"')
    (tmp_path / "model.mlir").write_text(
        re.sub(r'("ttir.(?:exp|softmax)".*)', rf'\1 loc("{HOSTILE}")', text)
    )
    _, stats = perf(tmp_path, "model.mlir", "--report", "report.html")
    page = tmp_path / "report.html"
    assert not re.search(r"https?://", page.read_text())
    (tmp_path / "tanh.mlir").write_text(to_mlir(g.tanh(x)))
    _, before = perf(tmp_path, "tanh.mlir", "--report", "earlier.html")
    earlier = json.dumps((tmp_path / "earlier.html").read_text()).replace("<", r"\u003c")
    page.write_text(page.read_text() + f"<script>const EARLIER = {earlier};{PROBE}</script>")

    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync dump-dom" + " no-sandbox" * (os.geteuid() == 0)
    profile = f"--user-data-dir={tmp_path / 'profile'}"
    dom = call(
        BROWSER, *(f"--{flag}" for flag in flags.split()), profile, page.as_uri(), timeout=120
    ).stdout
    seen = json.loads(html.unescape(re.search("<output>(.*)</output>", dom)[1]))

    assert "modelled" in seen["title"] and seen["images"] == 0 and HOSTILE in seen["heading"]
    assert seen["times"] == sorted(seen["times"], reverse=True) != seen["reversed"]
    assert seen["reversed"] == sorted(seen["times"])
    assert seen["bars"] == [stats["dispatches"]] * 3 and seen["cells"] == 64
    assert any(row.startswith(HOSTILE.partition(".")[0]) for row in seen["modules"])
    assert sorted(re.match("[a-z]+", row)[0] for row in seen["kinds"]) == [
        "exp",
        "matmul",
        "softmax",
    ]
    assert "sent 128 KiB and fetched 128 KiB" in seen["summary"]
    assert min(seen["rooflines"]) >= 1 and seen["found"] == ["matmul"]
    refusal, comparison = seen["compared"]
    gap = (stats["modelled_cycles"] - before["modelled_cycles"]) / 1000
    assert "not a report" in refusal[0]
    assert float(re.search(r"is \+([\d.]+)", comparison[0])[1]) == pytest.approx(gap, abs=0.1)
    assert any(row.startswith("tanh0.0 µs") for row in comparison)
    assert any(HOSTILE in detail["sources"] for detail in seen["details"])
    assert any(
        '"ttir.matmul"(' in d["sources"] and "matmul_" in d["kernels"] for d in seen["details"]
    )


def test_the_documented_error_is_that_of_the_frozen_costs():
    output = call(BIN.parent / "bench/fit-cost-model").stdout
    kinds = re.findall(r"(?m)^\| .*% \|$", output)
    assert len(kinds) >= 5
    assert "\n".join(kinds) in (ROOT / "docs/cost-model.md").read_text()
