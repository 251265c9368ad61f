"""The TTNN path. `pytest --binary ttnn` also sends every other end-to-end test down it."""

import numpy as np
import pytest

from harness import models
from harness.graph import Graph, to_mlir
from harness.runner import compare, inputs_of
from harness.tools import call
from metalium.kernels import read_binary


@pytest.fixture
def ttnn(runner):
    runner.kind = "ttnn"
    return runner


def device_cpu_device():
    g = Graph()
    return g.neg(g.tanh(g.exp(g.input((33, 40), "f32")), tags=["should_hoist"]))


def test_transformer_block(ttnn):
    ttnn.check(*models.transformer_block(Graph()))


def test_hoisted_op_runs_from_the_file_alone(ttnn, tmp_path):
    result = device_cpu_device()
    lowered = call("ttmlir-opt", "--ttir-to-ttnn-backend-pipeline", stdin=to_mlir(result)).stdout
    binary = tmp_path / "alone.ttnn"
    call("ttmlir-translate", "--ttnn-to-flatbuffer", "-o", binary, stdin=lowered)
    run = ttnn.execute(binary, inputs_of(result), ["--enable-golden"])
    compare([result], run.outputs)
    assert (run.stats["dispatches"], run.stats["cpu_ops"]) == (2, ["ttir.tanh"])


def test_each_op_has_its_own_commands_and_equal_ops_share_kernels(simulator):
    simulator.kind = "ttnn"
    g = Graph()
    x = g.input((64, 64), "bf16")
    once = g.transpose(g.relu(x), dim0=0, dim1=1)
    twice = g.transpose(g.relu(g.transpose(once, dim0=0, dim1=1)), dim0=0, dim1=1)
    shorter, longer = (read_binary(simulator.check(y).binary) for y in (once, twice))
    (program,) = longer["programs"]
    found = [
        [
            [source["name"] for source in command["source_ops"]]
            for command in program["main"][op.get("begin", 0) : op["end"]]
            if command["action_type"] == "Dispatch"
        ]
        for op in program["library_ops"]
    ]
    names = ["ttnn.relu", "ttnn.transpose", "ttnn.transpose", "ttnn.relu", "ttnn.transpose"]
    assert [op["op"]["name"] for op in program["library_ops"]] == names
    assert found == [[[name]] for name in names]
    computing = [
        [source for source in binary["kernel_sources"] if "relu_tile" in source["text"]]
        for binary in (shorter, longer)
    ]
    assert len(computing[1]) == len(computing[0]) == 1


def test_editing_one_of_two_equal_ops_changes_only_that_one(simulator, tmp_path):
    simulator.kind = "ttnn"
    g = Graph()
    a, b, c, d = (g.input((32, 32), "f32") for _ in range(4))
    products = [g.multiply(a, b), g.multiply(c, d)]
    folder = ["--kernel-source-dir", tmp_path / "kernels"]
    binary = simulator.check(*products, args=folder).binary
    first, _ = sorted(
        (tmp_path / "kernels").glob("*_tensix_*.cpp"),
        key=lambda path: int(path.name.split("%")[1].split("_")[0]),
    )
    first.write_text(first.read_text().replace("mul_tile<", "add_tile<"))
    run = simulator.execute(binary, inputs_of(*products), [*folder, "--load-kernels"])
    compare([g.add(a, b), products[1]], run.outputs)


def test_options_reach_the_kernels(simulator):
    simulator.kind = "ttnn"
    g = Graph()
    product = g.matmul(g.input((64, 64), "bf16"), g.input((64, 64), "bf16"))
    binary = simulator.compile(
        to_mlir(product), ["math-fidelity=lofi", "override-device-shape=1,1"]
    )
    (dispatch,) = (
        command["action"]
        for command in read_binary(binary)["programs"][0]["main"]
        if command["action_type"] == "Dispatch"
    )
    (compute,) = (k for k in dispatch["kernels"] if k["config_type"] == "TensixConfig")
    assert compute["config"]["math_fidelity"] == "LoFi"
    assert (compute["cores"]["rows"], compute["cores"]["cols"]) == (1, 1)


@pytest.mark.parametrize(("dtype", "value"), [("f16", 1.5), ("ui8", 200), ("i16", -300)])
def test_a_splat_of_a_type_that_the_device_lacks(simulator, dtype, value):
    simulator.kind = "ttnn"
    g = Graph()
    splat = g.constant(value=np.full((3, 4), value), dtype=dtype)
    results = splat, g.maximum(splat, g.input((3, 4), dtype, 0, 2)), g.typecast(splat, dtype="f32")
    simulator.check(*results, options=["cpu-fallback=auto"])
