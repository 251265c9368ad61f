"""Runs each lit test."""

import shutil
from pathlib import Path

import pytest

from harness.tools import BIN, call

HERE = Path(__file__).parent
FILES = sorted(
    str(path.relative_to(HERE)) for path in HERE.rglob("*.mlir") if "Inputs" not in path.parts
)


@pytest.mark.parametrize("name", FILES)
def test_lit(name, tmp_path):
    lit = shutil.which("lit-22") or "lit-22"
    done = call(
        lit, "-v", "-j1", f"-Doutput={tmp_path}", HERE / name, env={"TILEWRIGHT_BIN": str(BIN)}
    )
    assert "PASS: " in done.stdout
