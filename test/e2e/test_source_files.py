"""MLIR files as people have them give the same result as clean ones, or a clear refusal."""

import pytest

from harness.tools import call

MODEL = """// Ünïcödé in a comment, and an unclosed ( or two (
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = "ttir.exp"(%x) : (tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}
"""
TOOLS = ["ttmlir-opt", "ttmlir-compile"]


def output_of(tool, source, folder, **how):
    call(tool, source, "-o", folder / "out", **how)
    return (folder / "out").read_bytes()


@pytest.mark.parametrize("tool", TOOLS)
def test_a_bom_and_crlf_change_nothing(tool, tmp_path):
    source = tmp_path / "a mödel.mlir"
    source.write_text(MODEL)
    clean = output_of(tool, source, tmp_path)
    source.write_bytes(MODEL.replace("\n", "\r\n").encode("utf-8-sig"))
    assert output_of(tool, source, tmp_path) == clean


@pytest.mark.parametrize("tool", TOOLS)
def test_bytecode_gives_what_its_text_does(tool, tmp_path):
    source, bytecode = tmp_path / "model.mlir", tmp_path / "model.mlirbc"
    source.write_text(MODEL)
    call("ttmlir-opt", source, "--emit-bytecode", "-o", bytecode)
    assert output_of(tool, bytecode, tmp_path) == output_of(tool, source, tmp_path)


@pytest.mark.parametrize("tool", TOOLS)
def test_standard_input(tool, tmp_path):
    assert b"ttir.exp" in output_of(tool, "-", tmp_path, stdin="\ufeff" + MODEL)


def doubling_calls(levels):
    signature = "(%x: tensor<f32>)"
    lines = [f"func.func private @f0{signature} {{ return }}"]
    for i in range(levels):
        calls = f"call @f{i}(%x) : (tensor<f32>) -> ()\n" * 2
        visibility = "private" if i + 1 < levels else ""
        lines.append(f"func.func {visibility} @f{i + 1}{signature} {{ {calls} return }}")
    return "\n".join(lines).encode()


REFUSALS = {
    "is UTF-16": MODEL.encode("utf-16"),
    "neither MLIR text nor bytecode": bytes(range(256)),
    "line 2 nests brackets past the limit": b"\nmodule attributes {a.b = " + b"[" * 100_000,
    "past the limit of 1000000 ops": doubling_calls(40),
    "has a dynamic shape": MODEL.replace("<4x", "<?x").encode(),
    "expected": MODEL[:-30].encode(),
}


@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize("message", REFUSALS)
def test_a_refusal_names_the_cause_and_keeps_the_old_output(tool, message, tmp_path):
    source, output = tmp_path / "model.mlir", tmp_path / "out"
    source.write_bytes(REFUSALS[message])
    output.write_text("old")
    assert message in call(tool, source, "-o", output, status=1).stderr
    assert output.read_text() == "old"
