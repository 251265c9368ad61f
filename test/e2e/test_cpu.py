"""What is particular to the CPU path. test_ops.py has the ops themselves."""

import numpy as np
import pytest

from harness.graph import Graph
from harness.tools import call

ALL = ["cpu-fallback=all"]
HOIST_ALL = "--ttir-cpu-hoist-transform=hoist-ops=abs,subtract,transpose"


def test_a_value_may_be_returned_twice_and_read_again(simulator):
    g = Graph()
    x = g.input((3, 40), "f32")
    y = g.neg(x)
    simulator.check(y, y, g.abs(y), x, g.reshape(y, shape=[120]), options=ALL)


def test_fused_ops_still_round_each_result(simulator):
    g = Graph()
    x, big = g.given([0.25] * 40, "bf16"), g.given([256] * 40, "bf16")
    (got,) = simulator.run(g.subtract(g.add(x, big), big), options=ALL).outputs
    assert not got.any()


@pytest.mark.parametrize("dtype", ["f32", "f64"])
def test_a_matmul_gives_the_same_bits_without_avx512(simulator, monkeypatch, dtype):
    g = Graph()
    y = g.matmul(g.input((101, 300), dtype), g.input((300, 277), dtype))
    (widest,) = simulator.check(y, options=ALL).outputs
    monkeypatch.setenv("GLIBC_TUNABLES", "glibc.cpu.hwcaps=-AVX512F")
    np.testing.assert_array_equal(simulator.run(y, options=ALL).outputs[0], widest)


def test_a_long_sum_loses_nothing(simulator):
    g = Graph()
    x = g.given([[2.0**24] * 2] + [[1, 1]] * 1000, "f32")
    (got,) = simulator.run(g.sum(x, dim_arg=[0], keep_dim=False), options=ALL).outputs
    np.testing.assert_array_equal(got, [2**24 + 1000] * 2)


def test_device_cpu_and_device_in_a_row(runner):
    g = Graph()
    x = g.exp(g.input((33, 70), "bf16"))
    total = g.sum(g.sqrt(x, tags=["should_hoist"]), dim_arg=[1], keep_dim=True)
    stats = runner.check(g.div(x, total), options=["hoist-ops=sum"]).stats
    assert stats["cpu_ops"] == ["ttir.sqrt", "ttir.sum"]
    assert stats["dispatches"] >= 2


def test_two_results_that_are_one_value(simulator):
    g = Graph()
    y = g.exp(g.input((3, 5), "f32"))
    simulator.check(y, g.reshape(y, shape=[3, 5]), options=ALL)


@pytest.mark.parametrize("options", [[], ALL], ids=["device", "cpu"])
def test_a_large_constant_is_stored_once(simulator, options):
    g = Graph()
    weights = g.constant(value=g.rng.standard_normal((700, 700)), dtype="f32")
    run = simulator.check(g.add(g.input((700, 700), "f32"), weights), options=options)
    assert run.binary.stat().st_size < 1.1 * 4 * 700 * 700


def test_a_long_graph_is_cut_into_short_functions(simulator):
    """LLVM takes time that is quadratic in a function's length."""
    g = Graph()
    x = start = g.input((4, 4), "i32", -99, 99)
    for step in range(200):
        x = g.subtract(start, g.transpose(x, dim0=0, dim1=1) if step % 7 else g.abs(x))
    binary = simulator.check(x, options=ALL).binary
    hoisted = call("ttmlir-opt", binary.with_suffix(".mlir"), HOIST_ALL).stdout
    lengths = [body.count(" = ttir.") for body in hoisted.split("func.func")]
    assert 0 < max(lengths) <= 128
