"""The language server accepts what ttmlir-opt does, and shows a fault at its line."""

import pytest

from harness.lsp import converse
from harness.tools import ROOT

OF_2024 = """#any = #tt.operand_constraint<dram|l1|tile|any_device>
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = tensor.empty() : tensor<4xf32>
  %1 = "ttir.power"(%x, %x, %0) <{operandSegmentSizes = array<i32: 2, 1>,
    operand_constraints = [#any, #any, #any]}>
    : (tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %2 = "ttir.exp"(%1, %0) <{operandSegmentSizes = array<i32: 1, 1>}>
    : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %2 : tensor<4xf32>
}
"""
OF_TODAY = """module attributes {ttcore.meshes = #ttcore.meshes<[<"mesh" = 1x1>]>} {
  ttcore.device_module { builtin.module {
    func.func @main(%x: tensor<4xf32> {ttcore.argument_type = #ttcore.argument_type<input>})
        -> tensor<4xf32> {
      %0 = "ttir.softmax"(%x) <{dimension = 0 : si32}>
        : (tensor<4xf32>) -> tensor<4xf32> loc("model.py":70:1)
      return %0 : tensor<4xf32>
    }
  } }
}
"""
ACCEPTED = {
    "2024": OF_2024,
    "today": OF_TODAY,
    "chunks": f"{OF_2024}\n// -----\n{OF_TODAY}",
    "empty": "",
    **{path.name: path.read_text() for path in ROOT.glob("examples/**/*.mlir")},
}


@pytest.mark.parametrize("name", sorted(ACCEPTED))
def test_a_valid_file_has_no_diagnostics(name):
    assert converse(ACCEPTED[name]) == ([], [])


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        (OF_2024.replace("ttir.exp", "ttir.expp"), 6, "did you mean 'ttir.exp'?"),
        (OF_2024.replace("return %2", "return %3"), 8, "undeclared SSA value"),
        (OF_TODAY.replace("dimension = 0", "dimension = 3"), 4, "axis 3 is out of range"),
        (OF_TODAY.replace("dimension", "dimention"), 4, "did you mean 'dimension'?"),
        (OF_TODAY.replace("ttir.softmax", "mhlo.abs"), 4, "is not read"),
        ("module attributes {a.b = " + "[" * 100_000, 0, "nests brackets past the limit"),
    ],
    ids=["op", "syntax", "axis", "attribute", "dialect", "nesting"],
)
def test_a_fault_is_shown_at_its_line(text, line, message):
    (diagnostic,), _ = converse(text)
    assert message in diagnostic["message"]
    assert diagnostic["range"]["start"]["line"] == line


def test_the_file_is_navigated_as_it_is_written():
    # Both are at the destination of `ttir.exp`, which the import drops.
    _, ((definition,), hover) = converse(OF_2024, ("definition", 6, 23), ("hover", 6, 23))
    assert definition["range"]["start"] == {"line": 2, "character": 2}
    assert "tensor.empty" in hover["contents"]["value"]


def test_a_later_chunk_keeps_its_lines():
    text = f"{OF_2024}// -----\n{OF_TODAY.replace('dimension = 0', 'dimension = 3')}"
    (diagnostic,), (references,) = converse(text, ("references", 17, 14))
    assert diagnostic["range"]["start"]["line"] == 15
    assert [place["range"]["start"]["line"] for place in references] == [15, 17]


def test_ops_and_values_are_completed():
    start = "func.func @main(%weights: tensor<4xf32>) {\n"
    _, (ops,) = converse(start + "  %0 = core.\n}", ("completion", 1, 12))
    assert {"remap", "contract"} <= {item["label"] for item in ops["items"]}
    _, (values,) = converse(start + "  return %\n}", ("completion", 1, 10))
    assert [item["label"] for item in values["items"]] == ["%weights"]
