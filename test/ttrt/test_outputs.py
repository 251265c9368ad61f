"""What a run leaves in --output-dir."""

import os

import numpy as np

FILL_CACHE = """
!cache = tensor<1x1x4x2xf32>
!new = tensor<1x1x1x2xf32>
func.func @main(%new: !new, %cache: !cache) -> !new {
  "ttir.fill_cache"(%cache, %new) <{batch_offset = 0 : i32}> : (!cache, !new) -> ()
  return %new : !new
}
"""


def test_an_updated_input_is_saved_beside_the_outputs(ttrt):
    ttrt.save("input_0.npy", np.full((1, 1, 1, 2), 7))
    ttrt.save("input_1.npy", np.ones((1, 1, 4, 2)))
    binary = ttrt.compile(FILL_CACHE)
    ttrt("run", binary, "--input-dir", ".", "--output-dir", ".", "--save-artifacts")
    for folder in ".", "ttrt-artifacts/model.ttm/run/program_0":
        assert ttrt.load(f"{folder}/updated_input_1.npy").ravel().tolist() == [7] * 2 + [1] * 6
        assert (ttrt.load(f"{folder}/input_1.npy") == 1).all()

    ttrt.save("input_0.npy", np.full((1, 1, 1, 2), 8))
    again = ["run", binary, "--input", "input_0.npy", "--input", "updated_input_1.npy"]
    assert "a file that this run reads" in ttrt(*again, "--output-dir", ".", status=1)
    ttrt(*again, "--output-dir", "next")
    assert [ttrt.load(f"{each}/updated_input_1.npy").max() for each in (".", "next")] == [7, 8]


def test_earlier_outputs_are_set_aside_until_they_are_replaced(ttrt):
    out = ttrt.folder / "out"
    ttrt.outputs(ttrt.passthrough("f32", "f32"), "--init", "ones")
    (out / "output_0.npy").chmod(0o600)
    ttrt.save("out/output_mine.npy", 0)
    ttrt("run", "misspelt.ttm", "--output-dir", out, status=1)
    kept = {"output_mine.npy", "output_1.npy.stale"}
    assert set(os.listdir(out)) == {"output_0.npy.stale", *kept}
    assert ttrt.load("out/output_0.npy.stale") == 1

    ttrt("run", ttrt.passthrough("f32"), "--init", "zeros", "--output-dir", out)
    assert set(os.listdir(out)) == {"output_0.npy", *kept}
    assert ttrt.load("out/output_0.npy") == 0
    assert (out / "output_0.npy").stat().st_mode & 0o777 == 0o600


def test_an_output_may_be_a_link(ttrt):
    (ttrt.folder / "out").mkdir()
    link = ttrt.folder / "out/output_0.npy"
    link.symlink_to("../" + ttrt.save("far.npy", 7))
    assert ttrt.outputs(ttrt.passthrough("f32"), "--init", "ones") == [1]
    assert link.is_symlink() and ttrt.load("far.npy") == 1


def test_an_output_may_be_the_next_input_but_not_its_own_reference(ttrt, g):
    binary = ttrt.compile([g.neg(g.input((), "f32"))])
    assert ttrt.outputs(binary, "--init", "ones") == [-1]
    assert ttrt.outputs(binary, "--input", "out/output_0.npy") == [1]
    itself = ["--expected", "out/output_0.npy", "--output-dir", "out"]
    assert "a file that this run reads" in ttrt("run", binary, *itself, status=1)
    assert ttrt.load("out/output_0.npy") == 1
