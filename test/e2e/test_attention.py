"""Attention in one dispatch, with an online softmax."""

import numpy as np
import pytest

from harness.graph import Graph, to_mlir
from harness.runner import inputs_of


def attention(g, queries, keys, depth, heads=(2, 2), batch=1, mask=None, value_depth=None):
    q = g.input((batch, heads[0], queries, depth), "bf16")
    k = g.input((batch, heads[1], keys, depth), "bf16")
    # Positive values keep the sums from cancelling.
    v = g.input((batch, heads[1], keys, value_depth or depth), "bf16", 0.5, 2)
    masks = [g.input((batch, 1, queries, keys), "bf16")] if mask == "added" else []
    return g.scaled_dot_product_attention(q, k, v, *masks, is_causal=mask == "causal")


@pytest.mark.parametrize(
    "case",
    [
        {"queries": 33, "keys": 70, "depth": 20},
        {"queries": 100, "keys": 100, "depth": 64, "mask": "causal"},
        {"queries": 31, "keys": 65, "depth": 33, "value_depth": 100, "mask": "added"},
        {"queries": 1, "keys": 700, "depth": 64, "heads": (6, 2), "mask": "added"},
        {"queries": 3, "keys": 45, "depth": 32, "heads": (4, 1), "batch": 3},
    ],
    ids=["odd", "causal", "masked", "keys_shared_out", "grouped"],
)
def test_attention_is_one_dispatch(runner, case):
    stats = runner.check(attention(Graph(), **case)).stats
    # Grouped heads may first be put side by side.
    assert stats["dispatches"] <= (3 if "heads" in case else 1)


def test_operands_scaled_in_f32_as_pytorch_spells_it(runner):
    g = Graph()

    def widen(x, scale):
        return g.multiply(g.typecast(x, dtype="f32"), g.constant(value=scale, dtype="f32"))

    def for_each_head(x):
        copies = g.broadcast(g.unsqueeze(x, dim=2), broadcast_dimensions=[1, 1, 4, 1, 1])
        return g.reshape(copies, shape=[2, 8, 70, 32])

    q, k = g.input((2, 8, 1, 32), "bf16"), g.input((2, 2, 70, 32), "bf16")
    v = g.typecast(for_each_head(g.input((2, 2, 70, 32), "bf16", 0.5, 2)), dtype="f32")
    scores = g.matmul(widen(q, 0.42), widen(for_each_head(k), 0.42), transpose_b=True)
    y = g.typecast(g.matmul(g.softmax(scores, dimension=3), v), dtype="bf16")
    assert runner.check(y).stats["dispatches"] <= 2


@pytest.mark.parametrize("seed", range(8))
def test_random_shapes(simulator, seed):
    g = Graph(seed)

    def pick(*choices):
        return choices[g.rng.integers(len(choices))]

    results = []
    for _ in range(3):
        mask, queries, heads = pick(None, "causal", "added"), pick(1, 5, 33, 300), pick(1, 3)
        keys = queries if mask == "causal" else pick(2, 31, 97, 1100)
        shared = heads * pick(1, 1, 4), heads
        results.append(attention(g, queries, keys, pick(8, 64, 80), shared, pick(1, 2), mask))
    simulator.check(*results, options=["fast-math=true"] * (seed % 4 == 3))


def test_a_later_key_may_raise_the_greatest_logit(simulator):
    g = Graph()
    keys = g.rng.uniform(0.9, 1.1, (1, 70, 1500, 32)) * np.linspace(-3, 3, 1500)[:, None]
    q, v = g.input((1, 70, 32, 32), "bf16", 0.5, 1), g.input(keys.shape, "bf16", 0.5, 2)
    simulator.check(g.scaled_dot_product_attention(q, g.given(keys, "bf16"), v, is_causal=False))


@pytest.mark.parametrize("queries", [1, 40])
def test_what_is_not_finite_spoils_only_what_depends_on_it(runner, queries):
    y = attention(Graph(), queries, 200, 32, heads=(3, 3))
    binary = runner.compile(to_mlir(y))
    q, k, v = inputs_of(y)
    q[0, 0, 0, 3], k[0, 1, 150, 7], v[0, 2, 199, 5] = np.nan, np.nan, np.inf
    spoilt = np.zeros(y.shape, bool)
    spoilt[0, 0, 0], spoilt[0, 1], spoilt[0, 2, :, 5] = True, True, True
    (got,) = runner.execute(binary, [q, k, v]).outputs
    np.testing.assert_array_equal(~np.isfinite(got), spoilt)


@pytest.mark.parametrize(("queries", "keys"), [(1, 700), (40, 2000)])
def test_a_nan_of_either_sign_in_a_mask_spoils_its_row(runner, queries, keys):
    y = attention(Graph(), queries, keys, 32, heads=(1, 1), batch=4, mask="added")
    binary = runner.compile(to_mlir(y))
    q, k, v, mask = inputs_of(y)
    mask[:3, 0, 0, 99] = np.nan, -np.nan, np.inf
    spoilt = np.zeros(y.shape, bool)
    spoilt[:3, 0, 0] = True
    (got,) = runner.execute(binary, [q, k, v, mask]).outputs
    np.testing.assert_array_equal(np.isnan(got), spoilt)


def test_scores_that_no_memory_could_hold(simulator):
    tensor = "tensor<1x9x32768x64xbf16>"
    simulator.compile(
        f"""func.func @f(%x: {tensor}) -> {tensor} {{
          %0 = "ttir.scaled_dot_product_attention"(%x, %x, %x) {{is_causal = true}}
              : ({tensor}, {tensor}, {tensor}) -> {tensor}
          return %0 : {tensor}
        }}""",
        ["cpu-fallback=off"],
    )


def test_the_scores_are_never_stored(simulator):
    def peak(tokens):
        y = attention(Graph(), tokens, tokens, 32, heads=(1, 1), mask="causal")
        return simulator.check(y).stats["dram_peak_bytes"]

    # The operands and the result, each rounded up to a page in every bank.
    assert peak(1536) == 4 * 1536 * 32 * 2
