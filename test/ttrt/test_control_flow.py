"""Each of ttrt's features, on programs with loops, branches and globals."""

import json

import numpy as np
import pytest

from harness.stateful import GLOBAL, LOOP


def loop(ttrt, limit):
    inputs = ttrt.save("x.npy", np.ones(40)), ttrt.save("limit.npy", limit)
    return ttrt.compile(LOOP, options=["cpu-fallback=off"]), *(f"--input={x}" for x in inputs)


@pytest.mark.parametrize(("limit", "value", "steps"), [(0, 1, 0), (100, 4, 2), (1000, -32, 5)])
def test_a_loop_and_a_branch_pass_every_check(ttrt, limit, value, steps):
    x, count = ttrt.outputs(*loop(ttrt, limit), "--enable-golden", "--check-memory-leak")
    assert (x.tolist(), count) == ([value] * 40, steps)


def test_a_branch_takes_both_words_of_an_integer_from_outside(ttrt):
    model = """
    !t = tensor<3xi64>
    func.func @f(%x: !t, %c: tensor<i1>) -> !t {
      %negated = ttir.neg %x : !t
      %size = ttir.abs %negated {should_hoist} : !t
      %holds = tensor.extract %c[] : tensor<i1>
      %y = scf.if %holds -> !t {
        scf.yield %negated : !t
      } else {
        scf.yield %size : !t
      }
      return %y : !t
    }"""
    inputs = ttrt.save("x.npy", np.array([2**40 + 1, -5, 0])), ttrt.save("c.npy", True)
    (y,) = ttrt.outputs(ttrt.compile(model), *(f"--input={x}" for x in inputs))
    assert y.tolist() == [-(2**40) - 1, 5, 0]


def test_only_conditions_cross_to_the_host(ttrt):
    def crossed(limit):
        ttrt("run", *loop(ttrt, limit), "--loops", 2)
        (program,) = ttrt.results()[0]["programs"]
        return program["host_to_device_bytes"], program["device_to_host_bytes"]

    (sent, read), (sent_longer, read_longer) = crossed(40 * 2**5), crossed(40 * 2**15)
    assert (sent_longer, read_longer) == (sent, read + 10 * 32)


def test_perf_prices_each_iteration(ttrt):
    def cycles(limit):
        ttrt("perf", *loop(ttrt, limit), "--report", "report.html")
        return ttrt.results("perf")[0]["programs"][0]["modelled_cycles"]

    three, four, five = (cycles(40 * 2**steps) for steps in (3, 4, 5))
    assert five - four == pytest.approx(four - three, abs=2) and four > three


def test_kernels_inside_a_block_are_listed_dumped_and_checked(ttrt):
    run = loop(ttrt, 1000)
    (stats,) = json.loads(ttrt("read", run[0], "--section", "op_stats"))
    assert stats["device_ops"]["ttir.neg"] == 1
    ttrt("run", *run)
    (path,) = [p for p in ttrt.kernels.glob("*_tensix_*") if "ttir.neg" in p.read_text()]
    path.write_text(path.read_text().replace("negative_tile", "abs_tile"))
    said = ttrt("run", *run, "--load-kernels", "--enable-golden", status=42)
    assert "the first op that went wrong is in dispatch" in said and "(ttir.neg at" in said


def test_a_global_carries_over_and_the_golden_check_leaves_it_alone(ttrt):
    model = ttrt.compile(GLOBAL)
    said = ttrt("run", model, "--init=ones", "--loops=3", "--enable-golden", "--output-dir=out")
    assert said.count("golden check passed") == 2
    assert [ttrt.load(f"out/program_{n}/output_0.npy")[0] for n in (0, 1)] == [12, 13]
