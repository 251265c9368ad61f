"""The models of examples/, and proof that these tests would notice a wrong op in them."""

import numpy as np
import pytest

from harness.estimate import STORAGE, Estimate, convert
from harness.graph import Graph, ops_of
from harness.models import MODELS, example_text
from harness.ops import OPS
from harness.runner import compare, inputs_of
from harness.tools import ROOT, call

each_model = pytest.mark.parametrize("name", MODELS)

# Ops that can stand in for each other.
INTERCHANGEABLE = [
    ("add", "subtract", "multiply", "maximum"),
    ("abs", "cos", "exp", "neg", "relu", "sigmoid", "silu", "sin", "tanh"),
    ("le", "lt", "ge", "eq"),
    ("max", "mean", "sum"),
]


@each_model
def test_file_is_up_to_date(name):
    assert (ROOT / f"examples/{name}.mlir").read_text() == example_text(name)


@each_model
@pytest.mark.parametrize("fusion", ["true", "false"])
def test_runs_on_the_device(runner, name, fusion):
    results = MODELS[name](Graph())
    binary = runner.compile(example_text(name), ["cpu-fallback=off", f"enable-fusion={fusion}"])
    run = runner.execute(binary, inputs_of(*results))
    compare(results, run.outputs)
    assert run.stats["cpu_ops"] == []


@each_model
def test_runs_on_the_cpu(simulator, name):
    run = simulator.check(*MODELS[name](Graph()), options=["cpu-fallback=all"])
    assert run.stats["dispatches"] == 0


@each_model
def test_passes_the_golden_check_with_default_inputs(name, tmp_path):
    call("ttrt", "run", ROOT / f"examples/{name}.mlir", "--enable-golden", cwd=tmp_path)


@pytest.mark.parametrize("invert", [False, True])
def test_the_loop_converges(runner, invert):
    x = np.linspace(-1000, 1000, 512, dtype=np.float32).reshape(8, 64)
    binary = runner.compile((ROOT / "examples/loop.mlir").read_text(), ["cpu-fallback=off"])
    y, steps = runner.execute(binary, [x, np.array(invert)]).outputs
    np.testing.assert_allclose(y, (abs(x) + 1) ** (-0.5 if invert else 0.5), rtol=2e-6)
    # Five steps halve 1001 to about its root, and each of the rest doubles the digits.
    assert 7 <= steps <= 10


def mistakes(value):
    """What an op might wrongly give: another op's result, or its own out of place."""
    operands = [operand.estimate for operand in value.operands]
    for group in INTERCHANGEABLE:
        for other in group if value.op in group else ():
            if other != value.op:
                yield other, OPS[other](*operands, **value.attributes).exact
    right = value.estimate.exact
    yield "a shifted result", np.roll(right, 1) if right.size > 1 else np.zeros_like(right)
    if value.operands and value.operands[0].type == value.type:
        yield "nothing", operands[0].exact


def evaluate_with(results, victim, wrong):
    changed = {victim: Estimate(victim.dtype, convert(wrong, victim.dtype))}
    for value in ops_of(*results):
        if any(operand in changed for operand in value.operands):
            operands = (changed.get(o, o.estimate) for o in value.operands)
            changed[value] = OPS[value.op](*operands, **value.attributes)
    return [changed.get(r, r.estimate).exact.astype(STORAGE[r.dtype]) for r in results]


@each_model
def test_any_swapped_op_would_be_noticed(name):
    results = MODELS[name](Graph())
    unnoticed = []
    for value in ops_of(*results):
        for swap, wrong in mistakes(value):
            outputs = evaluate_with(results, value, wrong)
            if not any(r.estimate.mismatch(o) for r, o in zip(results, outputs, strict=True)):
                unnoticed.append(f"{value.op} (value {value.number}) swapped for {swap}")
    assert not unnoticed
