"""The install, its CMake and Debian packages, and the Python package."""

import re
import shutil
import sys

import numpy as np
import pytest

from harness.tools import BIN, ROOT, call

BUILD = BIN.parent

NEGATE = """
func.func @main(%x: tensor<3xbf16>) -> tensor<3xbf16> {
  %0 = "ttir.neg"(%x) : (tensor<3xbf16>) -> tensor<3xbf16>
  return %0 : tensor<3xbf16>
}
"""


def system(program, *args, **options):
    return call(shutil.which(program), *args, **options).stdout


@pytest.fixture
def prefix(tmp_path):
    """An install that was moved afterwards."""
    system("cmake", "--install", BUILD, "--prefix", tmp_path / "first")
    return (tmp_path / "first").rename(tmp_path / "moved here")


def test_the_install_stands_alone(prefix, tmp_path):
    for tool in (prefix / "bin").iterdir():
        assert str(BUILD) not in system("ldd", tool)
    env = {"TILEWRIGHT_CACHE_DIR": str(tmp_path / "cache"), "TMPDIR": str(tmp_path)}
    model = prefix / "share/tilewright/examples/mnist.mlir"
    done = call(prefix / "bin/ttrt", "run", model, "--enable-golden", cwd=tmp_path, env=env)
    assert "golden check passed" in done.stdout


def test_the_embedding_example(prefix, tmp_path):
    settings = [f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_CXX_COMPILER=clang++-22", "-GNinja"]
    system("cmake", "-S", ROOT / "examples/embed", "-B", tmp_path / "embed", *settings)
    system("cmake", "--build", tmp_path / "embed")
    call(prefix / "bin/ttmlir-compile", "-", "-o", tmp_path / "model.ttm", stdin=NEGATE)
    np.save(tmp_path / "x.npy", [1, -2, 0.5])
    embed = tmp_path / "embed/embed"
    assert call(embed, "model.ttm", "x.npy", cwd=tmp_path).stdout.split() == ["-1", "2", "-0.5"]
    assert "takes 1 inputs" in call(embed, "model.ttm", cwd=tmp_path, status=1).stderr


@pytest.mark.slow
def test_the_debian_package(tmp_path):
    system("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path)
    (package,) = tmp_path.glob("*.deb")
    depends = system("dpkg-deb", "--field", package, "Depends")
    for needed in "clang-22", "lld-22", "libmlir-22", "libfmt9", "libminizip1":
        assert needed in depends
    assert "./usr/bin/ttrt" in system("dpkg-deb", "--contents", package)


def test_the_python_package(tmp_path):
    """Installs it once, and runs its own tests and its example against that."""
    site = tmp_path / "site"
    pip = ["-m", "pip", "install", "--no-index", "--no-deps", "--target", site, ROOT]
    call(sys.executable, *pip, env={"TILEWRIGHT_BUILD_DIR": str(BUILD)})
    env = {"PYTHONPATH": str(site)}
    call(sys.executable, "-m", "pytest", ROOT / "python/tests", cwd=tmp_path, env=env)
    said = call(sys.executable, ROOT / "examples/digits.py", env=env).stdout
    in_numpy, on_device = map(float, re.findall(r"([\d.]+)%", said))
    assert in_numpy > 85 and abs(on_device - in_numpy) < 1
