"""Cases that go wrong when padding leaks, or when a value passes through a narrower type."""

import numpy as np
import pytest

from harness.graph import Graph, to_mlir
from harness.runner import compare, inputs_of

each_dtype = pytest.mark.parametrize("dtype", ["bf16", "f32"])


@each_dtype
def test_padding_never_reaches_a_reduction(runner, dtype):
    g = Graph()
    results = []
    for axes in ([0], [1], [0, 1]):
        over = {"dim_arg": axes, "keep_dim": False}
        positive = g.input((33, 31), dtype, 1, 2)
        results += [
            g.max(g.neg(positive), **over),
            g.min(positive, **over),
            g.sum(g.exp(positive), **over),
            g.mean(g.reciprocal(positive), **over),
        ]
    runner.check(*results)


@each_dtype
def test_infinite_padding_never_reaches_a_matmul(runner, dtype):
    g = Graph()
    # The reciprocal and the logarithm of a padded zero are infinite.
    a, b = g.reciprocal(g.input((31, 33), dtype, 1, 2)), g.log(g.input((33, 31), dtype, 2, 4))
    runner.check(g.matmul(a, b), g.matmul(a, b, transpose_a=True, transpose_b=True))


@each_dtype
def test_where_ignores_the_branch_not_taken(runner, dtype):
    g = Graph()
    taken = g.input((33, 40), "i1")
    junk = g.rng.choice([np.inf, -np.inf, np.nan], taken.shape)
    a = g.given(np.where(taken.estimate.exact, 1.5, junk), dtype)
    b = g.given(np.where(taken.estimate.exact, junk, -2.5), dtype)
    runner.check(g.where(taken, a, b))


@each_dtype
def test_softmax_of_large_and_masked_logits(runner, dtype):
    g = Graph()
    large = g.given(g.rng.integers(0, 3, (33, 70)) * 4 + g.rng.choice([-900, 900], (33, 1)), dtype)
    causal = g.given(np.where(np.tri(40, 70), g.rng.normal(size=(40, 70)), -np.inf), dtype)
    runner.check(g.softmax(large, dimension=1), g.softmax(causal, dimension=-1))


@pytest.mark.parametrize("dtype", ["i32", "ui32", "i64"])
def test_integers_are_exact_above_2_to_the_24(runner, dtype):
    g = Graph()
    shape, base = (33, 35), 2**31 + 5 if dtype == "ui32" else 2**30
    a = g.input(shape, dtype, base, base + 4)
    b = g.input(shape, dtype, base, base + 4)
    c = g.input(shape, dtype, 2**24, 2**25)
    results = [g.apply(op, a, b) for op in ("eq", "ne", "lt", "ge", "maximum", "minimum")]
    results += [g.add(a, c), g.subtract(a, c), g.multiply(c, g.input(shape, dtype, 0, 60))]
    results += [g.where(g.gt(a, c), a, b), g.transpose(c, dim0=0, dim1=1)]
    results += [g.apply(op, c, dim_arg=[1], keep_dim=False) for op in ("max", "min", "sum")]
    runner.check(*results, g.argmax(a, dim_arg=[1], keep_dim=False))


def test_a_cast_that_only_copies(runner):
    """With no SFPU code, nothing else makes the math wait for the unpacker's set-up."""
    g = Graph()
    runner.check(g.typecast(g.input((70, 70), "bf16"), dtype="f32"))


def test_casts_round_to_even_and_saturate(runner):
    g = Graph()
    ties = g.given([257, 259, -257, 258.5, 1 + 2**-8, 1 + 3 * 2**-8, 3.4e38], "f32")
    floats = g.given([0.9, -0.9, 2.5, -2.5, 2**24 + 2, 3e9, -3e9, 5e9, np.inf, -np.inf], "f32")
    integers = g.given([2**24 + 1, 2**24 + 3, -(2**31), 2**31 - 1, -1, 0], "i32")
    narrowed = g.typecast(ties, dtype="bf16")
    run = runner.check(
        narrowed,
        g.typecast(narrowed, dtype="f32"),
        *(g.typecast(floats, dtype=dtype) for dtype in ("i32", "ui32", "i1")),
        *(g.typecast(integers, dtype=dtype) for dtype in ("f32", "i1")),
    )
    assert run.outputs[0][:3].tolist() == [256, 260, -256]


@each_dtype
def test_moves_keep_every_bit(runner, dtype):
    g = Graph()
    bits = g.rng.integers(0, 2**32, (3, 35, 66), np.uint32)
    bits[0, 0, :3] = [0x80000000, 0x00010000, 0x7FC10000]  # -0, a denormal and a NaN
    bits &= np.uint32(0xFFFF0000 if dtype == "bf16" else 0xFFFFFFFF)
    # Only quiet NaNs are sure to survive the host.
    bits[np.isnan(bits.view(np.float32))] |= np.uint32(0x00400000)
    x = g.given(bits.view(np.float32), dtype)
    run = runner.run(
        g.permute(x, permutation=[1, 0, 2]),
        g.transpose(x, dim0=1, dim1=2),
        g.reshape(x, shape=[70, 99]),
        g.index(x, dim=2, begin=1, end=66, step=1),
        g.concat(x, x, dim=2),
    )
    expected = [bits.swapaxes(0, 1), bits.swapaxes(1, 2), bits.reshape(70, 99), bits[..., 1:]]
    for got, want in zip(run.outputs, [*expected, np.tile(bits, 2)], strict=True):
        np.testing.assert_array_equal(got.view(np.uint32), want)


def test_embedding_clamps_its_indices(runner):
    g = Graph()
    indices = g.given([[0, 39, 40, 2**31 - 1, -1, -(2**31)]], "i32")
    runner.check(g.embedding(indices, g.input((40, 50), "bf16")))


def test_rank_six(runner):
    g = Graph()
    x = g.add(g.input((2, 1, 3, 2, 5, 33), "bf16"), g.input((2, 1, 2, 1, 33), "bf16"))
    runner.check(
        g.sum(x, dim_arg=[1, 5], keep_dim=True), g.permute(x, permutation=[5, 0, 4, 2, 1, 3])
    )


def test_several_functions_in_one_binary(runner):
    g = Graph()
    x = g.input((64, 128), "f32")
    programs = {"first": [g.exp(x)], "second": [g.neg(x), x, g.sum(x, dim_arg=[0], keep_dim=True)]}
    binary = runner.compile("\n".join(to_mlir(*r, function=name) for name, r in programs.items()))
    for name, results in programs.items():
        compare(results, runner.execute(binary, inputs_of(x), ["--program", name]).outputs)


def test_a_kernel_inherits_nothing_from_a_32_bit_one(runner):
    g = Graph()
    wide = g.neg(g.input((64, 64), "f32"))
    # This starts with a fill, which waits for no operand.
    runner.check(wide, g.max(g.input((2, 64), "bf16", -2, -1), dim_arg=[0], keep_dim=False))
