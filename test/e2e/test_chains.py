"""Each op alone and in seeded random chains, against NumPy."""

import zlib

import pytest

from harness import chains
from harness.graph import Graph, ops_of
from harness.ops import OPS

FAMILIES = {
    "elementwise": chains.ELEMENTWISE,
    "contractions": chains.CONTRACTIONS,
    "composites": chains.COMPOSITES,
    "moves": chains.MOVES,
}
DTYPES = ("bf16", "f32")
SEEDS = range(12)
# Elementwise ops dirty the padding that reductions and products then read.
ARITHMETIC = (chains.ELEMENTWISE, chains.ELEMENTWISE, chains.CONTRACTIONS)


def one_chain_per_rank(g, length, families=chains.FAMILIES):
    dtypes = g.rng.permutation(DTYPES * 3).tolist()
    return [chains.random_chain(g, rank, dtypes[rank], length, families) for rank in range(6)]


def each_step(family, dtype):
    g = Graph(zlib.crc32(f"{family} {dtype}".encode()))
    uses = 1 if family == "elementwise" else 2
    return [chains.random_use(g, name, dtype) for name in FAMILIES[family] for _ in range(uses)]


def mixed_chains(seed):
    return one_chain_per_rank(Graph([2, seed]), 5)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("family", FAMILIES)
def test_each_op(runner, family, dtype):
    runner.check(*each_step(family, dtype))


@pytest.mark.parametrize("seed", SEEDS[:6])
def test_arithmetic_chains(runner, seed):
    runner.check(*one_chain_per_rank(Graph([1, seed]), 6, ARITHMETIC))


@pytest.mark.parametrize("seed", SEEDS)
def test_mixed_chains(runner, seed):
    runner.check(*mixed_chains(seed))


@pytest.mark.parametrize("seed", SEEDS[:4])
def test_mixed_chains_through_ttnn(runner, seed):
    runner.kind = "ttnn"
    runner.check(*mixed_chains(seed))


@pytest.mark.parametrize("seed", SEEDS[:2])
def test_mixed_chains_unfused(simulator, seed):
    simulator.check(*mixed_chains(seed), options=["enable-fusion=false"])


@pytest.mark.parametrize("seed", SEEDS[:4])
def test_chains_with_ops_on_the_cpu(runner, seed):
    g = Graph([3, seed])
    results = one_chain_per_rank(g, 4)
    for value in ops_of(*results):
        if value.operands and g.rng.random() < 0.3:
            value.tags.append(g.rng.choice(["should_hoist", "ttir.should_hoist"]))
    stats = runner.check(*results).stats
    assert stats["cpu_ops"] and stats["dispatches"]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(len(SEEDS), 200))
def test_many_more_chains(simulator, seed):
    simulator.check(*mixed_chains(seed))


def test_these_tests_draw_every_op():
    results = [r for family in FAMILIES for dtype in DTYPES for r in each_step(family, dtype)]
    results += [r for seed in SEEDS for r in mixed_chains(seed)]
    assert {value.op for value in ops_of(*results)} == set(OPS)
