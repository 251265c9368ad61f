"""Runs each file of python/tests/pytorch, in the Python that has PyTorch."""

import pytest

from harness.tools import ROOT, call

FILES = sorted((ROOT / "python/tests/pytorch").glob("test_*.py"))


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem.removeprefix("test_"))
def test_file(path, tmp_path):
    run = ["-m", "pytest", "-p", "no:cacheprovider", f"--basetemp={tmp_path}/tests", path]
    said = call(ROOT / "scripts/frameworks", *run, cwd=tmp_path).stdout
    if skipped := [line for line in said.splitlines() if line.startswith("SKIPPED")]:
        pytest.skip(f"whatever else is in the file passed: {skipped}")
