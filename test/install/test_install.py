"""The install, its CMake and Debian packages, and the Python package."""

import re
import shutil
import sys
import tarfile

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
def test_the_debian_package(tmp_path):
    system("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path)
    (package,) = tmp_path.glob("*.deb")
    depends = system("dpkg-deb", "--field", package, "Depends")
    for needed in "clang-22", "lld-22", "libmlir-22", "libfmt9", "libzip4":
        assert needed in depends
    assert "./usr/bin/ttrt" in system("dpkg-deb", "--contents", package)


def pip_install(site, *what, **options):
    pip = ["-m", "pip", "install", "--no-index", "--no-deps", "--target", site]
    done = call(sys.executable, *pip, *what, **options)
    return done.stdout + done.stderr


def test_pip_says_what_to_install(tmp_path):
    query = tmp_path / "dpkg-query"
    query.write_text(
        "#!/bin/sh\ncase $3 in libhwy-dev | pybind11-dev) exit 1 ;; esac\nprintf installed\n"
    )
    query.chmod(0o755)
    said = pip_install(tmp_path / "site", ROOT, env={"PATH": f"{tmp_path}:/usr/bin"}, status=1)
    assert "sudo apt install libhwy-dev pybind11-dev\n" in said


def test_pip_refuses_an_editable_install(tmp_path):
    assert "install without -e" in pip_install(tmp_path, "-e", ROOT, status=1)


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is not a git checkout")
def test_the_source_archive(tmp_path):
    script = "import tilewright_build as backend; backend.build_sdist('.')"
    call(sys.executable, "-c", script, cwd=tmp_path, env={"PYTHONPATH": f"{ROOT}/python/backend"})
    (path,) = tmp_path.glob("tilewright-*.tar.gz")
    with tarfile.open(path) as archive:
        names = {name.partition("/")[2] for name in archive.getnames()}
    assert {"PKG-INFO", "pyproject.toml", "CMakePresets.json", "python/Native.cpp"} <= names
    assert not any(name.startswith("build/") for name in names)


def test_the_python_package(tmp_path):
    """Installs it once, and runs its own tests and its example against that."""
    site = tmp_path / "site"
    pip_install(site, ROOT, env={"TILEWRIGHT_BUILD_DIR": str(BUILD)})
    assert (site / "tilewright/py.typed").exists()
    env = {"PYTHONPATH": str(site)}
    call(
        sys.executable,
        "-m",
        "pytest",
        *(ROOT / "python/tests").glob("test_*.py"),
        cwd=tmp_path,
        env=env,
    )
    said = call(sys.executable, ROOT / "examples/digits.py", env=env).stdout
    in_numpy, on_device = map(float, re.findall(r"([\d.]+)%", said))
    assert in_numpy > 85 and abs(on_device - in_numpy) < 1
