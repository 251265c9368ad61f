"""Builds the package's wheel with CMake. pip calls this as a PEP 517 back end.

The wheel holds an install of the tools and the runtime, so it needs no checkout. They are built
in build/, unless TILEWRIGHT_BUILD_DIR names a finished build to take them from.
"""

import base64
import hashlib
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SUMMARY = "Compiles TTIR for Tenstorrent accelerators, and runs it on NumPy arrays"


def _cmake(*args: object) -> None:
    subprocess.run(["cmake", *map(str, args)], cwd=ROOT, check=True)


def _build_tools() -> Path:
    if finished := os.environ.get("TILEWRIGHT_BUILD_DIR"):
        return Path(finished)
    build = ROOT / "build"
    if not (build / "build.ninja").exists():
        _cmake("--preset", "release")
    _cmake("--build", build, "--parallel", os.cpu_count() or 1, "--target", "tools")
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


def _record(name: str, data: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(data)}\n"


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    (version,) = re.findall(r"Tilewright VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())
    python = f"cp{sys.version_info.major}{sys.version_info.minor}"
    tag = f"{python}-{python}-{sysconfig.get_platform().replace('-', '_')}"
    name = f"tilewright-{version}-{tag}.whl"
    with tempfile.TemporaryDirectory() as folder:
        tree = Path(folder, "tree")
        _assemble(tree / "tilewright", Path(folder, "build"))
        info = tree / f"tilewright-{version}.dist-info"
        info.mkdir()
        shutil.copy(ROOT / "LICENSE", info)
        (info / "METADATA").write_text(
            f"Metadata-Version: 2.1\nName: tilewright\nVersion: {version}\nSummary: {SUMMARY}\n"
            "License: Apache-2.0\nRequires-Python: >=3.11\nRequires-Dist: numpy\n"
        )
        (info / "WHEEL").write_text(
            f"Wheel-Version: 1.0\nGenerator: tilewright\nRoot-Is-Purelib: false\nTag: {tag}\n"
        )
        files = {str(path.relative_to(tree)): path for path in tree.rglob("*") if path.is_file()}
        record = f"{info.name}/RECORD"
        with zipfile.ZipFile(Path(wheel_directory, name), "w") as wheel:
            for member, path in sorted(files.items()):
                wheel.write(path, member)
            lines = [_record(member, path.read_bytes()) for member, path in sorted(files.items())]
            wheel.writestr(record, "".join(lines) + f"{record},,\n")
    return name
