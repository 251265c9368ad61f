"""What the ttmlir-* tools share: help, exit statuses, and how they write their output."""

import re
import resource
import subprocess

import pytest

from harness.tools import BIN, ROOT, call

MODEL = ROOT / "examples/mnist.mlir"
WRITERS = ["ttmlir-compile", "ttmlir-opt"]
TOOLS = [*WRITERS, "ttmlir-translate", "ttmlir-lsp-server"]


@pytest.mark.parametrize("tool", TOOLS)
def test_version(tool):
    (version,) = re.findall(r"Tilewright VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())
    assert call(tool, "--version").stdout == f"{tool} (Tilewright) {version}\n"


@pytest.mark.parametrize("tool", TOOLS)
def test_help_is_short_and_has_an_example(tool):
    text = call(tool, "--help").stdout
    assert tool in text.partition("Example")[2]
    assert len(text.splitlines()) < 60
    assert "amdgpu" not in call(tool, "--help-hidden").stdout


@pytest.mark.parametrize("tool", TOOLS[:3])
def test_bad_usage_has_its_own_status(tool):
    assert "--versoin" in call(tool, "--versoin", status=2).stderr


@pytest.mark.parametrize("tool", WRITERS)
def test_a_full_disk_keeps_the_old_output(tool, tmp_path):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    output = tmp_path / "out"
    output.write_text("old")
    done = subprocess.run(
        [BIN / tool, MODEL, "-o", output],
        preexec_fn=limit_file_size,
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (1, f"error: cannot write {output}: File too large\n")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("tool", WRITERS)
def test_an_output_that_cannot_be_written_is_named(tool, tmp_path):
    for output, cause in [(tmp_path / "no/out", "No such file"), (tmp_path, "Is a directory")]:
        assert f"{output}: {cause}" in call(tool, MODEL, "-o", output, status=1).stderr


@pytest.mark.parametrize("tool", WRITERS)
def test_a_link_is_written_through(tool, tmp_path):
    link, target = tmp_path / "link", tmp_path / "target"
    target.touch()
    link.symlink_to(target)
    call(tool, MODEL, "-o", link)
    assert link.is_symlink() and b"ttir.matmul" in target.read_bytes()


def test_a_binary_does_not_replace_its_source(tmp_path):
    source = tmp_path / "model"
    source.write_text(MODEL.read_text())
    assert "replace the input" in call("ttmlir-compile", source, "-o", source, status=1).stderr
    assert source.read_text() == MODEL.read_text()
    assert (
        "ttmlir-opt writes IR"
        in call("ttmlir-compile", MODEL, "-o", f"{source}.mlir", status=2).stderr
    )
