"""How exact the device's functions and products are, and what the options trade for speed."""

import numpy as np
import pytest

from harness.estimate import convert
from harness.graph import Graph

DOMAINS = {
    "exp": (-20, 20),
    "tanh": (-10, 10),
    "log": (2**-20, 2**20),
    "sigmoid": (-20, 20),
    "gelu": (-8, 8),
    "sin": (-20, 20),
    "cos": (-20, 20),
    "erf": (-4, 4),
    "silu": (-20, 20),
    "sqrt": (2**-20, 2**20),
    "rsqrt": (2**-20, 2**20),
    "reciprocal": (2**-20, 2**20),
}
# In f32, results nearer to zero than this have the absolute error of one this large.
NEAR_ZERO = {"cos": 0.01, "gelu": 0.01, "log": 0.01, "sin": 0.01}


def samples(g, low, high, dtype):
    """Every bf16 of the range whose size is at least 2^-20, or 4096 f32 values."""
    if dtype == "bf16":
        every = (np.arange(2**16, dtype=np.uint32) << 16).view(np.float32)
        values = every[(every >= low) & (every <= high) & (abs(every) >= 2**-20)]
    else:
        values = np.geomspace(low, high, 4096) if low > 0 else g.rng.uniform(low, high, 4096)
    return g.given(np.resize(values, (-(-values.size // 32), 32)), dtype)


@pytest.mark.parametrize("dtype", ["bf16", "f32"])
def test_functions_are_within_2_ulps_or_1e_4(runner, dtype):
    g = Graph()
    results = [g.apply(op, samples(g, *domain, dtype)) for op, domain in DOMAINS.items()]
    shares = {}
    for result, got in zip(results, runner.run(*results).outputs, strict=True):
        want = result.estimate.exact
        if dtype == "bf16":
            allowed = 2 * 2.0 ** (np.floor(np.log2(np.maximum(abs(want), 2.0**-126))) - 7)
        else:
            allowed = 1e-4 * np.maximum(abs(want), NEAR_ZERO.get(result.op, 0))
        shares[result.op] = (abs(got - want) / allowed).max()
    assert {op: share for op, share in shares.items() if not share <= 1} == {}


def test_f32_sums_keep_f32_accuracy(runner):
    g = Graph()
    x = g.input((2, 5000), "f32", 0, 1)
    total = g.sum(x, dim_arg=[1], keep_dim=False)
    np.testing.assert_allclose(runner.run(total).outputs[0], total.estimate.exact, rtol=2e-6)


def test_approximate_math_shows_the_vendors_error(runner):
    g = Graph()
    y = g.exp(samples(g, -20, 20, "bf16"))
    (got,) = runner.run(y, options=["math-approx=true"]).outputs
    assert 0.05 < abs(got / y.estimate.exact - 1).max() < 0.3


SETTINGS = [("lofi", "true"), ("hifi2", "true"), ("hifi4", "true"), ("hifi4", "false")]


def matmul_errors(runner):
    """The relative error under each of SETTINGS, and then that of rounding the exact result."""
    g = Graph()
    a, b = g.input((64, 256), "bf16"), g.input((256, 64), "bf16")
    results = [
        g.matmul(a, b, tags=[f'tt.math_fidelity = "{fidelity}"', f"tt.fp32_dest_acc = {wide}"])
        for fidelity, wide in SETTINGS
    ]
    want = results[0].estimate.exact
    outputs = runner.run(*results).outputs
    (coarsest,) = runner.run(
        g.matmul(a, b), options=["math-fidelity=lofi", "fp32-dest-acc=true"]
    ).outputs
    np.testing.assert_array_equal(coarsest, outputs[0])
    return [
        np.linalg.norm(got - want) / np.linalg.norm(want)
        for got in (*outputs, convert(want, "bf16"))
    ]


def test_matmul_error_falls_with_fidelity_and_fp32_accumulation(runner):
    lofi, hifi2, hifi4, hifi4_in_16_bits, rounding_alone = matmul_errors(runner)
    assert lofi > 2 * hifi2 > 4 * hifi4
    # A 16-bit DST is rounded after each phase, which undoes what the later ones gain.
    assert hifi4_in_16_bits > 2 * hifi4
    assert hifi4 < 1.2 * rounding_alone


@pytest.mark.ttsim
def test_both_back_ends_err_alike(simulator, ttsim):
    np.testing.assert_allclose(matmul_errors(simulator), matmul_errors(ttsim), rtol=0.25)
