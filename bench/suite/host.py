"""Speed on the host, thread for thread."""

import importlib
import os
import statistics
import sys
import time
from functools import partial
from typing import Any

import numpy as np

from harness.graph import Graph, to_mlir
from harness.tools import ROOT, SHARED
from metalium import HOME
from metalium.kernels import kernels_of
from metalium.link import link_all

from .measure import (
    Bench,
    Row,
    Rows,
    Unavailable,
    argument,
    matmul_model,
    one_processor,
    shared_model,
    speedup,
    versus,
)

ON_DEVICE = ["cpu-fallback=off"]


def _random(size: int) -> Any:
    return np.random.default_rng(0).standard_normal((size, size), np.float32)


def _sgemm_seconds(bench: Bench, size: int) -> float:
    a, b, out = _random(size), _random(size), _random(size)
    return bench.best(lambda: np.matmul(a, b, out=out))


def matmul(bench: Bench) -> Rows:
    ours = bench.seconds(bench.compile(matmul_model(2048, 2048, 2048)))
    work = "Simulated bf16 matmul, 2048³"
    yield speedup(work, ours, "OpenBLAS sgemm", _sgemm_seconds(bench, 2048), 0.7)


def elementwise(bench: Bench) -> Rows:
    for op, peer, count in (("add", np.add, 2), ("exp", np.exp, 1)):
        g = Graph()
        result = g.apply(op, *(argument(g, (4096, 4096)) for _ in range(count)))
        ours = bench.seconds(bench.compile(to_mlir(result)))
        theirs = bench.best(partial(peer, *(_random(4096) for _ in range(count))))
        yield speedup(f"Simulated bf16 {op}, 4096²", ours, "NumPy in f32", theirs, 0.25)


def ttsim(bench: Bench) -> Rows:
    if not os.environ.get("TILEWRIGHT_TTSIM"):
        raise Unavailable("TILEWRIGHT_TTSIM is not set")
    binary = bench.compile(matmul_model(512, 512, 512))
    with one_processor():
        stats = bench.stats(binary, "--device", "metalium", "--loops", bench.loops)
    theirs = min(stats["run_seconds"])
    work = "Simulated bf16 matmul, 512³"
    yield speedup(work, bench.seconds(binary), "Metalium on ttsim", theirs, 300)


def models(bench: Bench) -> Rows:
    folder = shared_model("mnist").parent
    sys.dont_write_bytecode = True
    sys.path.append(str(SHARED / "reference"))
    reference, cost = map(importlib.import_module, ("ttir_oracle", "ttir_oracle.cost"))
    slowdowns, memory = [], []
    for path in sorted(folder.glob("*.mlir")):
        (function,) = reference.load(path).functions
        binary = bench.compile(path.read_text(), ON_DEVICE)
        stats = bench.stats(binary, "--loops", bench.loops, "--threads", 1)
        allowed = 4 * cost.argument_bytes(function) + 2e9
        memory.append((stats["peak_bytes"] / allowed, stats["peak_bytes"], allowed, path.stem))
        if cost.flops(function) >= 1e9:
            ours = min(stats["run_seconds"])
            theirs = bench.best(
                partial(reference.evaluate, function, reference.make_inputs(function, 0))
            )
            slowdowns.append(ours / theirs)
            work = f"Simulated {path.stem}: time against NumPy"
            yield Row(work, versus(ours, theirs), ours / theirs, at_most=10)
    yield Row("Those models: geometric mean", "", statistics.geometric_mean(slowdowns), at_most=4)
    share, peak, allowed, name = max(memory)
    work = f"Host memory against 4 times the arguments plus 2 GB, at worst ({name})"
    yield Row(work, versus(peak / 1e9, allowed / 1e9, "GB"), share, at_most=1)


def cpu(bench: Bench) -> Rows:
    options = ["cpu-fallback=all"]
    ours = bench.seconds(bench.compile(matmul_model(1024, 1024, 1024, "f32"), options))
    work = "CPU path, f32 matmul, 1024³"
    yield speedup(work, ours, "OpenBLAS sgemm", _sgemm_seconds(bench, 1024), 0.8)

    g = Graph()
    a, b, c = (argument(g, (4096, 4096), "f32") for _ in range(3))
    chain = g.multiply(g.tanh(g.relu(g.add(g.multiply(a, b), c))), a)
    ours = bench.seconds(bench.compile(to_mlir(chain), options))
    x, y, z = (_random(4096) for _ in range(3))
    theirs = bench.best(lambda: np.tanh(np.maximum(x * y + z, 0)) * x)
    yield speedup("CPU path, five fused elementwise ops, 4096²", ours, "NumPy", theirs, 2)


def threads(bench: Bench) -> Rows:
    if len(os.sched_getaffinity(0)) < 2:
        raise Unavailable("there is only one processor")

    def row(work: str, model: str) -> Row:
        binary = bench.compile(model, ON_DEVICE)
        two, one = bench.seconds(binary, 2), bench.seconds(binary, 1)
        return speedup(f"Two threads on {work}", two, "one", one, 1.7)

    yield row("the 2048³ matmul", matmul_model(2048, 2048, 2048))
    yield row("ResNet-50", shared_model("resnet50_xla").read_text())


def kernels(bench: Bench) -> Rows:
    if not HOME.exists():
        raise Unavailable("scripts/setup-metalium has not been run")
    binary = bench.compile((ROOT / "examples/transformer_block.mlir").read_text(), ON_DEVICE)
    distinct = kernels_of(binary)
    # The vendor's firmware is built here, untimed.
    link_all(list({kernel.noc: kernel for kernel in distinct}.values()))
    with one_processor():
        ours = min(
            bench.stats(binary, cache=bench.folder / f"empty{loop}")["kernel_compile_seconds"]
            for loop in range(bench.loops)
        )
        start = time.perf_counter()
        failures, _ = link_all(distinct)
        theirs = time.perf_counter() - start
    assert not failures, failures
    work = f"Compiling the example transformer's {len(distinct)} kernels"
    yield speedup(work, ours, "the vendor's compiler", theirs, 10)


def _layers(count: int, rows: int) -> str:
    g = Graph()
    x, weights = argument(g, (rows, 256)), argument(g, (256, 256))
    for _ in range(count):
        x = g.add(x, g.softmax(g.tanh(g.matmul(x, weights)), dimension=1))
        # Only the shapes matter here.
        x.estimate = argument(g, x.shape).estimate
    return to_mlir(x)


def scaling(bench: Bench) -> Rows:
    def measure(model: str) -> dict[str, tuple[float, str]]:
        binary = bench.compile(model)
        source = binary.with_suffix(".mlir")
        compiles = [bench.tool("ttmlir-compile", source, "-o", binary) for _ in range(bench.loops)]
        # The first run may compile kernels, whose memory is not the simulator's.
        bench.stats(binary)
        stats = bench.stats(binary, "--loops", bench.loops, "--threads", 1)
        return {
            "compile time": (min(usage.seconds for usage in compiles), "s"),
            "run time": (min(stats["run_seconds"]), "s"),
            "memory": (max(stats["peak_bytes"], compiles[0].peak_bytes) / 1e6, "MB"),
        }

    original = measure(_layers(10, 2048))
    for growth, model in (("ops", _layers(100, 2048)), ("tensor size", _layers(10, 20480))):
        for quantity, (value, unit) in measure(model).items():
            before = original[quantity][0]
            limit = 1.25 if (growth, quantity) == ("tensor size", "compile time") else 12
            work = f"Ten times the {growth}: {quantity}"
            yield Row(work, versus(value, before, unit), value / before, at_most=limit)


GROUPS = (matmul, elementwise, ttsim, models, cpu, threads, kernels, scaling)
