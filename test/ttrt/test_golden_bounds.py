"""The golden check passes results that are right however they look, and no others."""

import numpy as np
import pytest

from harness.graph import to_mlir
from harness.models import transformer_block
from harness.tools import ROOT, with_recorded_source

GOLDEN = ["run", "model.ttm", "--input-dir", "in", "--enable-golden"]


def normal(g, *shape, dtype="f32"):
    return g.given(g.rng.standard_normal(shape), dtype)


def miscompile(ttrt, right, wrong, options=()):
    """Compiles `wrong` to a binary that says it is of `right`. They have the same arguments."""
    ttrt.compile(right)
    ttrt.compile(with_recorded_source(to_mlir(*wrong), to_mlir(*right)), options=options)


@pytest.mark.parametrize("dtype", ["bf16", "f32"])
@pytest.mark.parametrize("options", [[], ["fast-math"]], ids=str)
def test_ill_conditioned_results_pass(ttrt, g, dtype, options):
    terms = g.rng.standard_normal((8, 4000))
    hidden = g.given(np.where(np.tri(64, k=-48), 0, -np.inf), dtype)
    logits = g.matmul(normal(g, 64, 96, dtype=dtype), normal(g, 96, 64, dtype=dtype))
    close = g.matmul(g.input((300, 64), dtype, 1, 1.1), g.input((64, 200), dtype, 1, 1.1))
    results = [
        g.tanh(g.matmul(normal(g, 32, 512, dtype=dtype), normal(g, 512, 32, dtype=dtype))),
        g.sum(g.given(terms - terms.mean(1, keepdims=True), dtype), dim_arg=[1], keep_dim=False),
        g.add(logits, hidden),
        g.argmax(close, dim_arg=[1], keep_dim=False),
        g.floor(g.exp(normal(g, 200, 200, dtype=dtype))),
        g.mean(g.sin(logits), dim_arg=[0, 1], keep_dim=False),
    ]
    ttrt.compile(results, options=options)
    ttrt(*GOLDEN)


@pytest.mark.parametrize("options", [[], ["fast-math"]], ids=str)
def test_special_values_pass(ttrt, g, options):
    data = g.rng.uniform(1, 2, (40, 40))
    data[[0, 1, 2, 3, 4], [5, 6, 7, 8, 9]] = np.nan, np.inf, -np.inf, 1e-40, 0
    results = []
    for dtype in "bf16", "f32":
        x = g.given(data, dtype)
        product = g.matmul(x, g.input((40, 40), dtype))
        results += [g.log(x), g.ne(x, x), g.relu(product), g.softmax(x, dimension=1)]
    ttrt.compile(results, options=options)
    ttrt(*GOLDEN)


def test_a_cast_takes_ties_to_even_under_fast_math(ttrt, g):
    ties = g.given(1 + np.arange(1, 256, 2) / 256, "f32")
    ttrt.compile([g.typecast(ties, dtype="bf16")], options=["fast-math"])
    ttrt(*GOLDEN)


def test_a_nan_for_an_infinity_is_left_out_of_the_error(ttrt, g):
    ones = np.ones((32, 32))
    spoilt = ones.copy()
    spoilt[3, 4] = np.inf
    ttrt.compile([g.matmul(g.given(ones, "bf16"), g.given(spoilt, "bf16"))])
    assert "relative error 0 against" in ttrt(*GOLDEN)


@pytest.mark.parametrize(
    "options",
    [
        "math-fidelity=lofi",
        "math-fidelity=hifi2 fp32-dest-acc=false",
        "math-approx=true",
        "weight-dtype=bfp8",
    ],
)
def test_bounds_follow_the_options(ttrt, g, options):
    ttrt.compile(transformer_block(g), options=options.split())
    ttrt(*GOLDEN)


def test_an_f32_product_must_be_f32_grade(ttrt, g):
    positions, rates = g.given(np.arange(1000, 1100)[:, None], "f32"), g.input((1, 32), "f32", 0, 1)
    table = [g.typecast(g.cos(g.matmul(positions, rates)), dtype="bf16")]
    miscompile(ttrt, table, table, ["fast-math"])
    assert "every dispatch is right" in ttrt(*GOLDEN, status=42)
    ttrt.compile(table, options=["fast-math"])
    ttrt(*GOLDEN)


def test_one_wrong_integer_fails(ttrt, g):
    x = g.given(np.arange(1000), "i32")
    miscompile(ttrt, [g.abs(x)], [g.clamp_scalar(x, min=1, max=2000)])
    assert "1 of 1000 elements differ" in ttrt(*GOLDEN, status=42)


def test_an_infinity_does_not_pass_for_a_nan(ttrt, g):
    x, y = g.given([np.inf, 1, 2, 3], "bf16"), g.given([np.inf, 0, 0, 0], "bf16")
    miscompile(ttrt, [g.subtract(x, y)], [g.add(x, y)])
    assert "[0] is inf, expected" in ttrt(*GOLDEN, status=42)
    ttrt.compile([g.subtract(x, y)])
    ttrt(*GOLDEN)
    ttrt.edit("*tensix*.cpp", "sub_tile", "add_tile")
    assert "first op that went wrong" in ttrt(*GOLDEN, "--load-kernels", status=42)


def test_a_mask_does_not_hide_an_error(ttrt, g):
    x, mask = g.input((64, 64), "f32"), g.given(np.where(np.tri(64, k=-32), 0, -1e30), "f32")
    ttrt.compile([g.add(g.sin(x), mask)])
    ttrt(*GOLDEN)
    ttrt.edit("*tensix*.cpp", "sin_tile", "tanh_tile")
    assert "first op that went wrong" in ttrt(*GOLDEN, "--load-kernels", status=42)


@pytest.mark.parametrize(
    ("dtype", "old", "new"),
    [
        # The product is not rounded before the sum.
        ("bf16", "mul_tile<tw::BF16>", "mul_tile<tw::F32>"),
        ("f32", "mul_tile<tw::F32>", "mul_tile<tw::BF16>"),
    ],
)
def test_a_kernel_with_the_other_rounding_fails(ttrt, g, dtype, old, new):
    a, b, c = (g.input((64, 64), dtype) for _ in range(3))
    ttrt.compile([g.add(g.multiply(a, b), c)])
    ttrt(*GOLDEN)
    ttrt.edit("*tensix*.cpp", old, new)
    assert "first op that went wrong" in ttrt(*GOLDEN, "--load-kernels", status=42)


def test_an_update_that_is_not_returned_is_checked(ttrt, g):
    def model(batch_offset):
        cache, token = "tensor<2x1x8x4xf32>", "tensor<1x1x3x4xf32>"
        return f"""func.func @main(%cache: {cache}, %new: {token}) -> {token} {{
            "ttir.fill_cache"(%cache, %new) <{{batch_offset = {batch_offset} : i32}}>
                : ({cache}, {token}) -> ()
            return %new : {token} }}"""

    ttrt.compile(model(0))
    ttrt("run", "model.ttm", "--enable-golden")
    ttrt.compile(with_recorded_source(model(1), model(0)))
    assert "the update of input 0" in ttrt("run", "model.ttm", "--enable-golden", status=42)


def test_wide_integers_and_large_constants(ttrt, g):
    x = g.given(g.rng.integers(-(2**62), 2**62, (40, 40)), "i64")
    flags = g.constant(value=g.rng.integers(0, 2, (100, 100)), dtype="i1")
    weights = g.constant(value=g.rng.standard_normal((100, 100)), dtype="bf16")
    ttrt.compile([g.multiply(x, x), g.where(flags, weights, g.input((100, 100), "bf16"))])
    ttrt(*GOLDEN)


@pytest.mark.parametrize("name", ["model.ttm", "model.ttnn"])
def test_binaries_of_the_first_format(ttrt, name):
    ttrt("run", ROOT / "test/compatibility/v1" / name, "--enable-golden")


def test_expected_is_strict_for_f32(ttrt, g):
    y = g.matmul(g.typecast(g.input((40, 64), "i32", -5000, 5000), dtype="f32"), normal(g, 64, 40))
    exact, run = y.estimate.exact, ["run", "model.ttm", "--input-dir", "in", "--expected"]
    coarse = ttrt.save("coarse.npy", exact * 1.001)
    ttrt.compile([y])
    ttrt(*run, ttrt.save("exact.npy", exact))
    ttrt(*run, coarse, status=42)
    ttrt.compile([y], options=["fast-math"])
    ttrt(*run, coarse)


@pytest.mark.parametrize("tags", [[], ["ttir.exact = true"]], ids=str)
def test_a_shortcut_of_the_compiler_gets_no_allowance(ttrt, g, tags):
    """One large channel makes the matrix unit round away what tells the keys apart."""
    queries, keys = g.rng.standard_normal((2, 32, 64))
    queries[:, 0], keys[:, 0] = 100, 200
    wide = [g.typecast(g.given(x, "bf16"), dtype="f32") for x in (queries, keys.T)]
    ttrt.compile([g.argmax(g.matmul(*wide, tags=tags), dim_arg=[1], keep_dim=False)])
    said = ttrt(*GOLDEN, status=0 if tags else 42)
    assert ("golden check passed" if tags else "tag it {ttir.exact = true}") in said


def test_the_exact_tag_leaves_a_bf16_product_its_bound(ttrt, g):
    operands = normal(g, 64, 256, dtype="bf16"), normal(g, 256, 64, dtype="bf16")
    ttrt.compile([g.matmul(*operands, tags=["ttir.exact = true"])])
    kernels = ["--kernel-source-dir", "kernels"]
    ttrt(*GOLDEN, *kernels)
    # An edited kernel rounds as a card does.
    (path,) = (ttrt.folder / "kernels").glob("*tensix*.cpp")
    path.write_text(path.read_text() + "// Edited.\n")
    assert "golden check passed" in ttrt(*GOLDEN, *kernels, "--load-kernels")
