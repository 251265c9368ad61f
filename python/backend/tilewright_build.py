"""Builds the package's wheel with CMake. pip calls this as a PEP 517 back end.

The wheel holds an install of the tools and the runtime, so it needs no checkout. They are built
under build/, unless TILEWRIGHT_BUILD_DIR names a finished build to take them from.
"""

import base64
import hashlib
import io
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
(VERSION,) = re.findall(r"Tilewright VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())
NAME = f"tilewright-{VERSION}"
METADATA = f"""\
Metadata-Version: 2.1
Name: tilewright
Version: {VERSION}
Summary: Compiles PyTorch and JAX models for Tenstorrent accelerators, and runs them
License: Apache-2.0
Requires-Python: >=3.11
Requires-Dist: numpy
Provides-Extra: torch
Requires-Dist: torch>=2.13,<2.17; extra == "torch"
Requires-Dist: safetensors; extra == "torch"
Provides-Extra: jax
Requires-Dist: jax>=0.10.2,<0.13; extra == "jax"
"""
ENTRY_POINTS = """\
[torch_dynamo_backends]
tilewright = tilewright.torch:backend

[jax_plugins]
tilewright = tilewright.jax
"""
PYTHON = f"cp{sys.version_info.major}{sys.version_info.minor}"
TAG = f"{PYTHON}-{PYTHON}-{sysconfig.get_platform().replace('-', '_')}"
FINISHED_BUILD = os.environ.get("TILEWRIGHT_BUILD_DIR")


def _is_installed(package: str) -> bool:
    query = ["dpkg-query", "--show", "--showformat=${db:Status-Status}", package]
    return subprocess.run(query, capture_output=True, text=True).stdout == "installed"


def _check_packages() -> None:
    """Names all that is missing at once, before minutes go into a build that cannot finish."""
    wanted = ["clang-22", "cmake", "ninja-build"]
    if not FINISHED_BUILD:
        listing = (ROOT / "scripts/packages.txt").read_text()
        wanted = listing.partition("# Build\n")[2].partition("\n\n")[0].split()
    wanted.append("pybind11-dev")
    if not Path(sysconfig.get_path("include"), "Python.h").exists():
        wanted.append("python3-dev")
    if shutil.which("dpkg-query"):
        if missing := [package for package in wanted if not _is_installed(package)]:
            sys.exit(f"error: to build tilewright, first run: sudo apt install {' '.join(missing)}")
    elif not shutil.which("cmake"):
        sys.exit(f"error: building tilewright needs what Debian calls: {' '.join(wanted)}")


def _cmake(*args: object) -> None:
    if subprocess.run(["cmake", *map(str, args)], cwd=ROOT).returncode != 0:
        sys.exit("error: tilewright did not build; the cause is above")


def _build_tools() -> Path:
    if FINISHED_BUILD:
        return Path(FINISHED_BUILD)
    build = ROOT / "build"
    if not (build / "build.ninja").exists():
        # The tests need more packages, so this configuration would not suit scripts/test.
        build /= "wheel"
        _cmake("--preset", "release", "-B", build, "-DTILEWRIGHT_BUILD_TESTS=OFF")
    _cmake("--build", build, "--parallel", len(os.sched_getaffinity(0)), "--target", "tools")
    return build


def _assemble(package: Path, scratch: Path) -> None:
    shutil.copytree(
        ROOT / "python/tilewright", package, ignore=shutil.ignore_patterns("__pycache__")
    )
    _cmake("--install", _build_tools(), "--prefix", package, "--strip")
    settings = {
        "CMAKE_CXX_COMPILER": os.environ.get("CXX", "clang++-22"),
        "Python_EXECUTABLE": sys.executable,
        "Tilewright_ROOT": package,
    }
    defines = [f"-D{name}={value}" for name, value in settings.items()]
    _cmake("-S", "python", "-B", scratch, "-G", "Ninja", *defines)
    _cmake("--build", scratch)
    _cmake("--install", scratch, "--prefix", package, "--strip")
    for unneeded in "include", "share", "lib/cmake":
        shutil.rmtree(package / unneeded)
    # A wheel holds no links, and only a linker needs this one.
    (package / "lib/libTilewrightRuntime.so").unlink()


def _record(name: str, data: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(data)}\n"


def prepare_metadata_for_build_wheel(
    metadata_directory: str, config_settings: object = None
) -> str:
    info = Path(metadata_directory, f"{NAME}.dist-info")
    info.mkdir()
    shutil.copy(ROOT / "LICENSE", info)
    (info / "METADATA").write_text(METADATA)
    (info / "entry_points.txt").write_text(ENTRY_POINTS)
    (info / "WHEEL").write_text(
        f"Wheel-Version: 1.0\nGenerator: tilewright\nRoot-Is-Purelib: false\nTag: {TAG}\n"
    )
    return info.name


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    _check_packages()
    name = f"{NAME}-{TAG}.whl"
    with tempfile.TemporaryDirectory() as folder:
        tree = Path(folder, "tree")
        _assemble(tree / "tilewright", Path(folder, "build"))
        record = f"{prepare_metadata_for_build_wheel(str(tree))}/RECORD"
        files = {str(path.relative_to(tree)): path for path in tree.rglob("*") if path.is_file()}
        with zipfile.ZipFile(Path(wheel_directory, name), "w") as wheel:
            for member, path in sorted(files.items()):
                wheel.write(path, member)
            lines = [_record(member, path.read_bytes()) for member, path in sorted(files.items())]
            wheel.writestr(record, "".join(lines) + f"{record},,\n")
    return name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    """Packs the files that git tracks."""
    if not (ROOT / ".git").exists() or not shutil.which("git"):
        sys.exit("error: a source archive of tilewright is made from a git checkout, with git")
    tracked = subprocess.check_output(["git", "ls-files", "-z"], cwd=ROOT)
    name = f"{NAME}.tar.gz"
    with tarfile.open(Path(sdist_directory, name), "w:gz") as archive:
        for path in os.fsdecode(tracked).split("\0")[:-1]:
            archive.add(ROOT / path, f"{NAME}/{path}")
        info = tarfile.TarInfo(f"{NAME}/PKG-INFO")
        info.size = len(METADATA.encode())
        archive.addfile(info, io.BytesIO(METADATA.encode()))
    return name


def build_editable(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    sys.exit("error: tilewright is mostly compiled code and cannot be editable; install without -e")
