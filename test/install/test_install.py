"""The install, its CMake and Debian packages, and the Python package."""

import re
import shutil
import sys
from pathlib import Path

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


def build_against(prefix, project, folder):
    settings = [f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_CXX_COMPILER=clang++-22", "-GNinja"]
    system("cmake", "-S", project, "-B", folder, *settings)
    system("cmake", "--build", folder)


def test_the_headers_need_only_the_standard_library(prefix):
    headers = {path.name: path.read_text() for path in (prefix / "include").rglob("*.h")}
    assert "Runtime.h" in headers
    for name in re.findall(r'#include ["<](.*)[">]', "".join(headers.values())):
        assert name in headers or re.fullmatch("[a-z_]+", name)


def test_the_cxx_interface(prefix, tmp_path):
    build_against(prefix, ROOT / "test/install/api", tmp_path / "api")
    program = tmp_path / "api/api"
    (tmp_path / "model.mlir").write_text(NEGATE)
    call("ttmlir-compile", "model.mlir", "-o", "model.ttm", cwd=tmp_path)
    np.savez(tmp_path / "inputs.npz", x=[1, -2, 0.5])
    call(program, cwd=tmp_path)
    # It calls every function, so the library can lose none of them unnoticed.
    assert "libTilewrightRuntime.so.1]" in system("readelf", "--dynamic", program)
    imported = system("nm", "--dynamic", "--undefined-only", program)
    assert set(re.findall(r"tilewright\S*@(\S+)", imported)) == {"TILEWRIGHT_1", "TILEWRIGHT_2"}
    exported = system("nm", "--dynamic", prefix / "lib/libTilewrightRuntime.so.1")
    unused = set(re.findall(r" T (\S+)@@TILEWRIGHT_\d", exported)) - set(
        re.findall(r"U (\S+)@", imported)
    )
    # Constructors and destructors each have a second entry, for derived classes.
    assert not [name for name in unused if not re.search("[CD]2E", name)]


def test_ttrt_needs_only_the_public_interface():
    imported = system("nm", "--dynamic", "--undefined-only", "--demangle", BIN / "ttrt")
    assert "@TILEWRIGHT_2" in imported
    assert not re.findall(r"U (tilewright::.*)@TILEWRIGHT_PRIVATE", imported)


def test_the_embedding_example(prefix, tmp_path):
    assert len((ROOT / "examples/embed/embed.cpp").read_text().splitlines()) <= 30
    build_against(prefix, ROOT / "examples/embed", tmp_path / "embed")
    call(prefix / "bin/ttmlir-compile", "-", "-o", tmp_path / "model.ttm", stdin=NEGATE)
    np.save(tmp_path / "x.npy", [1, -2, 0.5])
    embed = tmp_path / "embed/embed"
    assert call(embed, "model.ttm", "x.npy", cwd=tmp_path).stdout.split() == ["-1", "2", "-0.5"]
    assert "takes 1 input," in call(embed, "model.ttm", cwd=tmp_path, status=1).stderr


@pytest.mark.slow
@pytest.mark.skipif((BUILD / "conda").exists(), reason="this build does not use apt's packages")
def test_the_debian_package(tmp_path):
    system("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path)
    (package,) = tmp_path.glob("*.deb")
    depends = system("dpkg-deb", "--field", package, "Depends")
    assert "libfmt9" in depends and "libzip4" in depends and "llvm" not in depends
    assert "./usr/bin/ttrt" in system("dpkg-deb", "--contents", package)


def test_an_editable_install(tmp_path):
    """As pip builds it for a user, with none of the tests' packages."""
    system(sys.executable, "-m", "venv", tmp_path / "venv")
    bin = tmp_path / "venv/bin"
    call(bin / "pip", "install", "--editable", ROOT, env={"TILEWRIGHT_BUILD_DIR": str(BUILD)})
    where = call(bin / "python", "-c", "import tilewright; print(tilewright.__file__)").stdout
    assert where == f"{ROOT}/python/tilewright/__init__.py\n"
    assert list(tmp_path.glob("venv/lib/*/site-packages/tilewright/_native.abi3.so"))

    # With nothing else on PATH, no compiler of the host's can help.
    env = {"PATH": str(bin), "TILEWRIGHT_CACHE_DIR": str(tmp_path / "cache")}
    copy = [bin / "python", "-m", "tilewright.examples"]
    readme = Path(call(*copy, cwd=tmp_path).stdout.split(" starts at ")[1].strip())
    assert readme.is_file() and (readme.parent / "docs/install.md").is_file()
    assert "File exists" in call(*copy, cwd=tmp_path, status=1).stderr
    run = call(bin / "ttrt", "run", "examples/mnist.mlir", "--enable-golden", cwd=tmp_path, env=env)
    assert "golden check passed" in run.stdout
    call(bin / "ttmlir-opt", "--no-such-flag", status=2)
