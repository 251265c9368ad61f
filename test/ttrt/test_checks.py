"""--expected and its kin, and the golden check."""

import numpy as np
import pytest

from harness.models import transformer_block
from harness.tools import ROOT

RUN = ["run", "model.ttm", "--input-dir", "in"]


def test_expected(ttrt, product):
    exact = np.multiply(*product)

    def check(array, *args, status):
        return ttrt(*RUN, "--expected", ttrt.save("want.npy", array), *args, status=status)

    assert "output 0 matches want.npy" in check(exact, status=0)
    check(exact, "--rtol", 0.01, "--pcc", 0.9999, status=0)
    check(exact, "--rtol", 1e-4, status=42)
    check(exact + 1, "--atol", 1.1, status=0)
    assert "correlation is -" in check(-exact, "--atol", 9, "--pcc", 0.9, status=42)
    assert "it is 64x64xbf16, not 4096xf" in check(exact.ravel(), status=42)
    for wrong in 2 * exact, exact + 0.5:
        check(wrong, "--pcc", 0.99, status=42)
    exact[3, 5] = np.nan
    assert "1 of 4096 elements differ" in check(exact, status=42)
    (result,) = ttrt.results()
    assert result["result"] == "test_error" and "[3, 5] is" in result["exception"]


def test_every_output_needs_its_expected_file(ttrt):
    run = ["run", ttrt.passthrough("f32", "f32"), "--init", "ones"]
    one = ["--expected", ttrt.save("one.npy", 1.0)]
    ttrt(*run, *one * 2)
    assert "it has 2 outputs, but --expected names 1 file" in ttrt(*run, *one, status=1)
    assert "but --expected names 3 files" in ttrt(*run, *one * 3, status=1)


@pytest.mark.parametrize("result", [np.nan, np.inf, -np.inf])
def test_nan_and_the_infinities_match_only_themselves(ttrt, result):
    run = ["run", ttrt.passthrough("2xf32"), "--input", ttrt.save("x.npy", [result, 1])]
    for want in np.nan, np.inf, -np.inf:
        status = 0 if str(want) == str(result) else 42
        ttrt(*run, "--expected", ttrt.save("want.npy", [want, 1]), status=status)


def test_identity_and_non_zero(ttrt, product):
    ttrt("run", "model.ttm", "--identity", "--non-zero", "--init", "ones")
    assert "does not match input 0" in ttrt(*RUN, "--identity", status=42)
    assert "all zeros" in ttrt("run", "model.ttm", "--non-zero", "--init", "zeros", status=42)


LOGARITHMS = """
func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  %limit = ttir.full {fill_value = 0xFF800000 : f32} : () -> tensor<2xf32>
  %0 = ttir.log %x : tensor<2xf32>
  %1 = ttir.minimum %0, %limit : tensor<2xf32>
  return %1 : tensor<2xf32>
}
"""


@pytest.mark.parametrize(
    ("x", "made"),
    [(1, None), (np.inf, None), (np.nan, None), (0, "infinity"), (-1, "NaN"), (-np.inf, "NaN")],
)
def test_check_finite(ttrt, tmp_path, x, made):
    """An infinity that the model spells out, or is given, is no fault."""
    (tmp_path / "log.mlir").write_text(LOGARITHMS)
    run = ["run", "log.mlir", "--compile-options", "enable-fusion=false", "--check-finite"]
    said = ttrt(*run, "--input", ttrt.save("x.npy", [1.0, x]), status=42 if made else 0)
    if made:
        assert f"(ttir.log at log.mlir:4:8): it makes the first {made}, at [1] of its 2xf32" in said


@pytest.mark.parametrize("example", ["mnist", "convnet", "transformer_block"])
def test_golden_passes_the_examples(ttrt, example):
    said = ttrt("run", ROOT / f"examples/{example}.mlir", "--enable-golden")
    assert "golden check passed" in said


def test_golden_tensors_are_the_cpus(ttrt, product):
    ttrt(*RUN, "--enable-golden", "--save-golden-tensors")
    golden = ttrt.load("ttrt-artifacts/model.ttm/run/program_0/golden_0.npy")
    assert np.allclose(golden, np.multiply(*product), rtol=2**-8)
    assert "golden" not in ttrt(*RUN, "--enable-golden", "--disable-golden")


def test_golden_cannot_check_hand_written_kernels(ttrt):
    said = ttrt("run", ROOT / "examples/custom_kernel/square.mlir", "--enable-golden", status=1)
    assert "no TTIR to compare with" in said and "--expected" in said


def test_a_reference_of_nans_is_inconclusive(ttrt, g):
    x = g.input((40, 40), "f32", 1, 2)
    ttrt.compile([g.matmul(g.log(x), x)])
    negative = ["--input", ttrt.save("x.npy", -np.ones((40, 40)))]
    assert "inconclusive" in ttrt("run", "model.ttm", *negative, "--enable-golden", status=1)


@pytest.mark.parametrize("dtype", ["bf16", "f32"])
@pytest.mark.parametrize("fusion", ["true", "false"])
def test_golden_names_the_edited_op(ttrt, g, dtype, fusion):
    x, w, bias = (g.input(shape, dtype, -1, 1) for shape in [(40, 64), (64, 48), (48,)])
    hidden = g.relu(g.add(g.matmul(g.abs(x), w), bias))
    total = g.sum(g.sin(hidden, name="wave"), dim_arg=[1], keep_dim=True)
    y = g.neg(g.sigmoid(g.subtract(hidden, g.abs(total))))
    ttrt.compile([y], options=[f"enable-fusion={fusion}"])
    ttrt(*RUN, "--enable-golden")

    path = ttrt.edit("*tensix*.cpp", "sin_tile", "cos_tile")
    said = ttrt(*RUN, "--enable-golden", "--load-kernels", status=42)
    (blame,) = [line for line in said.splitlines() if "first op that went wrong" in line]
    assert f"dispatch {path.name.split('_')[2]} (" in blame
    lines = (ttrt.folder / "model.mlir").read_text().splitlines()
    line = next(number for number, text in enumerate(lines, 1) if "ttir.sin" in text)
    assert "ttir.sin at " in blame and f"model.mlir:{line}:" in blame
    assert fusion == "true" or blame.count("ttir.") == 1
    assert ", expected " in said.partition(blame)[2]


def test_golden_names_the_edited_dispatch_of_a_fused_transformer(ttrt, g):
    ttrt.compile(transformer_block(g))
    ttrt(*RUN, "--enable-golden")
    path = ttrt.edit("*tensix*.cpp", "tw::silu_tile", "tw::sigmoid_tile")
    said = ttrt(*RUN, "--enable-golden", "--load-kernels", status=42)
    (blame,) = [line for line in said.splitlines() if "first op that went wrong" in line]
    assert f"dispatch {path.name.split('_')[2]} (" in blame
    assert "ttir.silu at " in blame
