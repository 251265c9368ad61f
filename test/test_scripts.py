"""The project's own checks can fail."""

import pytest

from harness.tools import ROOT, call


def check_layers(folder, name, include, status):
    (folder / name).parent.mkdir(parents=True)
    (folder / name).write_text(f"// A file.\n#include {include}\n")
    return call(ROOT / "scripts/check-layers", folder, status=status).stderr


@pytest.mark.parametrize(
    ("name", "include"),
    [
        ("runtime/tensor/A.cpp", '"runtime/execution/Session.h"'),
        ("runtime/execution/A.h", '"runtime/devices/simulator/Rounds.h"'),
        ("runtime/devices/simulator/machine/A.cpp", '"runtime/devices/simulator/api/Rules.h"'),
        ("runtime/binary/A.cpp", "<mlir/IR/Builders.h>"),
        ("runtime/api/A.cpp", '"compiler/Support/A.h"'),
        ("tools/ttrt/A.cpp", '"runtime/binary/CheckedBinary.h"'),
        ("tools/ttrt/A.cpp", '"schema/program_generated.h"'),
        ("python/A.cpp", '"runtime/support/Files.h"'),
        ("compiler/Dialect/TT/A.cpp", '"compiler/Transforms/Fuse.h"'),
        ("compiler/Analysis/A.cpp", '"compiler/Passes.h.inc"'),
    ],
)
def test_an_include_against_the_layers_is_named(tmp_path, name, include):
    said = check_layers(tmp_path, name, include, status=1)
    assert said.startswith(f"{name}:2: ") and said.endswith(f"may not include {include[1:-1]}\n")


def test_includes_along_the_layers_pass(tmp_path):
    check_layers(tmp_path, "runtime/check/A.cpp", '"runtime/execution/Session.h"', status=0)
    check_layers(tmp_path, "compiler/Import/A.cpp", '"compiler/Passes.h.inc"', status=0)


def test_a_relative_path_or_a_new_folder_is_no_way_round(tmp_path):
    assert "in no folder" in check_layers(tmp_path, "runtime/new/A.h", "<map>", status=1)
    said = check_layers(tmp_path, "runtime/tensor/A.cpp", '"../new/A.h"', status=1)
    assert "may not include runtime/new/A.h" in said
