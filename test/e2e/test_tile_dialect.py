"""Programs that are written in the tile dialect."""

from pathlib import Path

import numpy as np

from harness.estimate import convert


def test_attention_runs_as_one_dispatch(runner):
    generator = np.random.default_rng(0)
    q, k, v = (
        convert(generator.normal(size=shape), "bf16") for shape in ((70, 64), (150, 64), (150, 32))
    )
    # Later keys are longer, so the running maximum keeps growing.
    k = k * 2.0 ** (np.arange(150)[:, None] // 50)
    logits = q.astype(np.float64) @ k.T / 8
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    weights /= weights.sum(axis=1, keepdims=True)

    binary = runner.compile((Path(__file__).parent / "attention.mlir").read_text())
    run = runner.execute(binary, [array.astype(np.float32) for array in (q, k, v)])
    assert run.stats["dispatches"] == 1
    # The weights are rounded to bf16, and the matrix unit's logits are about as coarse.
    assert (np.abs(run.outputs[0] - weights @ v) <= 2**-7 * (weights @ np.abs(v))).all()
