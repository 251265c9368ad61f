"""Which matmuls the simulator rounds as the hardware does."""

import numpy as np
import pytest

from harness.graph import Graph
from harness.runner import inputs_of

FAST_MATH = ["fast-math=true"]


def cancelling_product(dtype):
    """The matrix unit drops the 1, since it lies among the same eight as 4096."""
    g = Graph()
    return g.matmul(g.given([[4096, -4096, 1]] * 32, dtype), g.given(np.ones((3, 1)), dtype))


def test_only_generated_kernels_that_give_bf16_take_the_fast_path(simulator, tmp_path):
    assert simulator.run(cancelling_product("f32"), options=FAST_MATH).outputs[0][0] == 0

    product, kernels = cancelling_product("bf16"), ["--kernel-source-dir", tmp_path]
    run = simulator.run(product, options=FAST_MATH, args=kernels)
    assert run.outputs[0][0] == 1

    (path,) = tmp_path.glob("*tensix*.cpp")
    path.write_text(path.read_text() + "// Edited.\n")
    edited = simulator.execute(run.binary, inputs_of(product), [*kernels, "--load-kernels"])
    assert edited.outputs[0][0] == 0


@pytest.mark.ttsim
def test_generated_matmuls_against_ttsim(simulator, ttsim):
    g = Graph()
    operands = [(g.input((64, 200), t), g.input((200, 64), t)) for t in ("f32", "bf16")]
    results = [g.matmul(*pair) for pair in operands]
    ours, theirs = (each.run(*results, options=FAST_MATH).outputs for each in (simulator, ttsim))
    np.testing.assert_array_equal(ours[0], theirs[0])

    a, b = (np.abs(each.estimate.exact) for each in operands[1])
    last_place = 2.0 ** (np.floor(np.log2(np.abs(theirs[1]) + 1e-30)) - 7)
    assert (np.abs(ours[1] - theirs[1]) <= last_place + 2**-12 * a @ b).all()
