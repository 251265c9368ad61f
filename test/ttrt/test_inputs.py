"""Tensor files as people have them, and made-up inputs."""

import json
import zipfile

import numpy as np
import pytest
from numpy.lib import format as npy

from harness.tensor_files import save_safetensors
from harness.tools import ROOT

DATA = np.arange(-12, 12).reshape(2, 3, 4)
BF16_BITS = (DATA.astype(np.float32).view(np.uint32) >> 16).astype(np.uint16)

VARIANTS = {
    "version 2": (DATA.astype("f4"), (2, 0)),
    "version 3": (DATA.astype("f4"), (3, 0)),
    "fortran": (np.asfortranarray(DATA.astype("f4")), None),
    "big-endian": (DATA.astype(">f4"), None),
    "both, and int64": (np.asfortranarray(DATA.astype(">i8")), None),
    "float64": (DATA.astype("f8"), None),
    "float16": (DATA.astype("f2"), None),
    "bfloat16": (BF16_BITS.view("V2"), None),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_npy_variants(ttrt, variant):
    with open(ttrt.folder / "x.npy", "wb") as file:
        npy.write_array(file, *VARIANTS[variant])
    binary = ttrt.passthrough("2x3x4xbf16", "2x3x4xi8")
    floats, integers = ttrt.outputs("--input", "x.npy", "--input", "x.npy", binary)
    assert (floats.dtype, integers.dtype) == (np.float32, np.int8)
    assert floats.tolist() == integers.tolist() == DATA.tolist()


def test_every_type_comes_back_as_itself(ttrt):
    arrays = {"i1": np.array(True), "f64": np.array(0.1), "f32": np.array(0.1, "f4")}
    for bits in 8, 64:
        arrays[f"i{bits}"] = np.array(-(2 ** (bits - 1)) + 1, f"int{bits}")
        arrays[f"ui{bits}"] = np.array(2**bits - 1, f"uint{bits}")
    for index, array in enumerate(arrays.values()):
        ttrt.save(f"input_{index}.npy", array)
    outputs = ttrt.outputs(ttrt.passthrough(*arrays), "--input-dir", ".")
    assert [(each.dtype, each.tolist()) for each in outputs] == [
        (each.dtype, each.tolist()) for each in arrays.values()
    ]


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.array([1, 2**31]), "input 0 (a): element [1] is 2147483648, which does not fit i32"),
        (np.array([1, 0.5]), "element [1] is 0.5, which does not fit i32"),
        (np.zeros((1, 2), "i4"), "must have the shape of 2xi32, but is 1x2xi32"),
        (np.array([1, None]), "object array"),
        (np.zeros(2, "i4,i4"), "structured array"),
        (np.zeros(2, "c8"), "'<c8' is not supported"),
    ],
)
def test_a_wrong_input_is_named_and_nothing_is_written(ttrt, array, message):
    args = ["--input", ttrt.save("x.npy", array), "--output-dir", "out"]
    said = ttrt("run", ttrt.passthrough("2xi32"), *args, status=1)
    assert "x.npy" in said and message in said
    assert not (ttrt.folder / "out").exists()


def test_an_input_keeps_its_64_bits(ttrt, g):
    x = g.given([1, -(2**40)], "i64", name="ids")
    said = ttrt("run", ttrt.compile([g.maximum(x, g.neg(x))]), "--input-dir", "in")
    assert "[1, 1099511627776]" in said


@pytest.mark.parametrize("name", ["stored.npz", "deflated.npz", "w.safetensors"])
def test_archives_are_matched_by_name(ttrt, name):
    path = ttrt.folder / name
    if path.suffix == ".npz":
        save = np.savez if name == "stored.npz" else np.savez_compressed
        save(path, c=-DATA, a=DATA.astype("f4"), unused=np.zeros(2, "c8"))
    else:
        unused = ("F8_E4M3", np.zeros(3, "u1"))
        save_safetensors(path, unused=unused, c=("I64", -DATA), a=("BF16", BF16_BITS))
    binary = ttrt.passthrough("2x3x4xf32", "f32", "2x3x4xi32")
    a, b, c = ttrt.outputs(binary, "--input", ttrt.save("b.npy", 7), "--input", name)
    assert (a.tolist(), b, c.tolist()) == (DATA.tolist(), 7, (-DATA).tolist())

    path.write_bytes(path.read_bytes()[:-30])
    assert "damaged" in ttrt("run", binary, "--input", name, status=1)


def test_missing_inputs_are_named_unless_init_is_given(ttrt):
    run = [ttrt.passthrough("f32", "f32", "f32"), "--input", "w.npz"]
    np.savez(ttrt.folder / "w.npz", b=5)
    said = ttrt("run", *run, status=1)
    assert "no file gives 2 of its 3 inputs: input 0 (a), input 2 (c)" in said
    assert ttrt.outputs(*run, "--init", "ones") == [1, 5, 1]
    assert "--init fills in" in ttrt("run", *run, "--init", "auto")


def test_files_must_agree(ttrt):
    run = [ttrt.passthrough("f32", "2xbf16"), "--input", "w.npz"]
    np.savez(ttrt.folder / "w.npz", a=1, b=[2, np.nan])
    save_safetensors(ttrt.folder / "same.safetensors", b=("F16", np.array([2, np.nan], "f2")))
    assert ttrt.outputs(*run, "--input", "same.safetensors")[1][0] == 2

    np.savez(ttrt.folder / "tuned.npz", b=[3, np.nan])
    ttrt.save("input_1.npy", [3, np.nan])
    for other in ["--input", "tuned.npz"], ["--input-dir", "."]:
        said = ttrt("run", *run, *other, status=1)
        assert "input 1 (b) is given twice, with different values: by w.npz" in said


def test_shards(ttrt):
    binary = ttrt.passthrough("f32", "f32")
    folder = ttrt.folder / "model"
    folder.mkdir()
    index = folder / "model.safetensors.index.json"

    def with_index(**shards):
        index.write_text(json.dumps({"weight_map": shards}), encoding="utf-8-sig")
        return [binary, "--input", index]

    save_safetensors(folder / "1.safetensors", a=("F64", np.array(1.0)), b=("F64", np.array(9.0)))
    assert ttrt.outputs(binary, "--input", "model") == [1, 9]
    save_safetensors(folder / "2.safetensors", b=("F64", np.array(2.0)))
    assert "name the files to read" in ttrt("run", binary, "--input", "model", status=1)

    whole = with_index(a="1.safetensors", b="2.safetensors", unused="absent.safetensors")
    assert ttrt.outputs(*whole) == ttrt.outputs(binary, "--input", "model/") == [1, 2]
    for shard, cause in [
        ("2.safetensors", "which does not hold it"),
        ("absent.safetensors", "absent.safetensors: No such file"),
        ("../1.safetensors", "not in the index's folder"),
        (1, "gives no file for 'a'"),
    ]:
        assert cause in ttrt("run", *with_index(a=shard, b="2.safetensors"), status=1)
    index.write_text("{")
    assert "index.json: it is not JSON" in ttrt("run", *whole, status=1)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_zip64(ttrt, monkeypatch, save):
    # Every size and offset is then written as those past 2 GiB are.
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 16)
    save(ttrt.folder / "w.npz", unused=DATA, a=-DATA)
    assert b"PK\6\6" in (ttrt.folder / "w.npz").read_bytes()
    (a,) = ttrt.outputs(ttrt.passthrough("2x3x4xi32"), "--input", "w.npz")
    assert np.array_equal(a, -DATA)


@pytest.mark.slow
def test_an_npz_past_two_gibibytes(ttrt):
    path = ttrt.folder / "w.npz"
    np.savez(path, unused=np.zeros(2**31 + 1, "u1"), a=DATA)
    (a,) = ttrt.outputs(ttrt.passthrough("2x3x4xi32"), "--input", path)
    path.unlink()
    assert np.array_equal(a, DATA)


def test_a_name_that_looks_like_a_number(ttrt):
    ttrt.passthrough("f32", "f32")
    binary = ttrt.compile((ttrt.folder / "model.mlir").read_text().replace('"a"', '"input_1"'))
    np.savez(ttrt.folder / "named.npz", input_1=1, b=2)
    assert ttrt.outputs(binary, "--input", "named.npz") == [1, 2]
    np.savez(ttrt.folder / "numbered.npz", input_0=3, input_1=4)
    assert ttrt.outputs(binary, "--input", "numbered.npz") == [3, 4]
    assert "taken by its number" in ttrt("run", binary, "--input", "numbered.npz")


def test_paths_with_spaces_and_other_letters(ttrt, g):
    binary = ttrt.compile([g.neg(g.input((2, 3, 4), "f32"))], 'mes "modèles"/模型 1.ttm')
    np.savez(ttrt.folder / "weights.npz", input_0=DATA)
    (ttrt.folder / "weights.npz").rename(ttrt.folder / "poids à.NPZ")
    env = {"TILEWRIGHT_CACHE_DIR": "ca ché", "TMPDIR": "tem pé"}
    (ttrt.folder / "tem pé").mkdir()
    expected = ["--expected", ttrt.save("attendu é.npy", -DATA), "--enable-golden"]
    ttrt("run", binary, "--input", "poids à.NPZ", "--output-dir", "ré sultat", *expected, env=env)
    assert np.array_equal(ttrt.load("ré sultat/output_0.npy"), -DATA)
    assert ttrt.results()[0]["file_path"] == binary
    ttrt("run", binary, "--load-kernels", "--save-artifacts", env=env)


def test_files_that_give_nothing_are_refused(ttrt):
    run = ["run", ttrt.passthrough("f32")]
    np.savez(ttrt.folder / "w.npz", other=1)
    assert "nothing in w.npz" in ttrt(*run, "--input", "w.npz", status=1)
    assert "nothing in tmp" in ttrt(*run, "--input-dir", "tmp", status=1)
    assert "no folder absent" in ttrt(*run, "--input-dir", "absent", status=1)
    twice = ["--input", ttrt.save("a.npy", 3)] * 2
    assert "none left for a.npy" in ttrt(*run, *twice, status=1)
    assert ttrt.outputs(*run[1:], "--input-dir", ".") == [3]
    (ttrt.folder / "a.npy").write_bytes((ttrt.folder / "a.npy").read_bytes()[:-1])
    assert "a.npy: it is damaged" in ttrt(*run, "--input-dir", ".", status=1)


def test_initializers(ttrt):
    binary = ttrt.passthrough("100000xf32", "100000xf32")

    def made(*args):
        return ttrt.outputs(binary, "--init", *args)

    assert not made("zeros")[0].any() and (made("ones")[0] == 1).all()
    assert np.array_equal(made("arange")[0], np.arange(100000))
    a, b = made("randn", "--seed", 1)
    assert np.allclose([a.mean(), a.std(), np.mean(a * b)], [0, 1, 0], atol=0.02)
    assert np.array_equal(made("randn", "--seed", 1)[0], a)
    assert not np.array_equal(made("randn", "--seed", 2)[0], a)


def test_auto_scales_weights_by_fan_in(ttrt):
    ttrt("run", ROOT / "examples/mnist.mlir", "--save-artifacts")
    weight = ttrt.load("ttrt-artifacts/mnist.mlir/run/program_0/input_1.npy")
    assert 0.5 < weight.std() * np.sqrt(784) < 2
