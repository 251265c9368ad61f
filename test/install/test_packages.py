"""How the scripts choose and install packages, against stand-ins for apt and the installer."""

import shutil
import sys

import pytest

from harness.tools import ROOT, call

STAND_INS = {
    "sudo": 'case $1 in -*) exit 0 ;; esac; exec "$@"',
    "sleep": "",
    "dpkg-query": "case $4 in libhwy-dev) exit 1 ;; esac; printf installed",
    "apt-cache": "echo clang-22",
    "dpkg": 'echo "dpkg $*" >> calls',
    "apt-get": """
        echo "apt-get $*" >> calls
        if [ "$(grep -c -- "$2" calls)" -lt 3 ]; then
          echo "E: Could not get lock /var/lib/dpkg/lock. It is held by process 7" >&2
          exit 100
        fi
        [ ! -e broken ] || { echo "E: Unable to locate package" >&2; exit 100; }""",
    "python3": """
        echo "python3 $*" >> calls
        case $* in
          *--target*) mkdir -p "$6" ;;
          *conda_install.py*) mkdir -p "$2/bin" && [ ! -e broken ] ;;
        esac""",
}

# The real library aborts Python's shutdown only now and then.
RATTLER = """
import atexit, os
from unittest.mock import AsyncMock, Mock
atexit.register(os.abort)
Gateway = VirtualPackage = Mock()
solve, install = AsyncMock(), AsyncMock(side_effect={raised})
"""


@pytest.fixture
def install(tmp_path):
    for name, text in STAND_INS.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{text}\n")
        (tmp_path / name).chmod(0o755)

    def run(source, section="Build", status=0, first=""):
        env = {
            "PATH": f"{tmp_path}:/usr/bin:/bin",
            "TILEWRIGHT_BUILD_DIR": str(tmp_path / "build"),
            "TILEWRIGHT_PACKAGES": source,
            "XDG_CACHE_HOME": str(tmp_path / "cache"),
        }
        script = f'source "$0"; {first} install_packages "{section}"'
        bash = [shutil.which("bash"), "-euo", "pipefail", "-c", script, ROOT / "scripts/common.sh"]
        (tmp_path / "calls").write_text("")
        said = call(*bash, cwd=tmp_path, env=env, status=status).stderr
        return said, (tmp_path / "calls").read_text().splitlines()

    return run


def test_it_waits_for_apts_lock(install):
    said, calls = install("apt")
    assert "Waiting for another install" in said and "held by process 7" in said
    assert "dpkg --configure --pending" in calls
    assert calls[-3:] == ["apt-get -qq install -y --no-install-recommends libhwy-dev"] * 3


def test_apts_own_reason_is_shown(install, tmp_path):
    (tmp_path / "broken").touch()
    said, _ = install("apt", status=1)
    assert "Unable to locate package\nerror: apt could not install" in said


def test_without_root_it_turns_to_conda_forge(install, tmp_path):
    _, calls = install("", first="without_root=yes")
    assert f"conda_install.py {tmp_path}/build/conda clangxx" in calls[-1]
    assert not [line for line in calls if line.startswith("apt-get")]


def test_an_install_from_conda_forge_is_repeated_only_until_it_is_whole(install, tmp_path):
    def installs(**options):
        return [line for line in install("conda", **options)[1] if "conda_install.py" in line]

    (tmp_path / "broken").touch()
    assert installs(status=1)
    (tmp_path / "broken").unlink()
    assert installs() and not installs()
    assert "pytest" in installs(section="Tests and benchmarks")[0]
    assert not installs()


@pytest.mark.parametrize(
    ("raised", "status", "said"),
    [
        ("None", 0, ""),
        ("OSError('disk full')", 1, "error: cannot install from conda-forge: disk full\n"),
        ("KeyboardInterrupt", 1, "interrupted; run the same command to go on\n"),
    ],
)
def test_the_installers_status_is_that_of_the_install(tmp_path, raised, status, said):
    (tmp_path / "rattler.py").write_text(RATTLER.format(raised=raised))
    installer = [sys.executable, ROOT / "scripts/conda_install.py", tmp_path, "cmake"]
    assert call(*installer, env={"PYTHONPATH": str(tmp_path)}, status=status).stderr == said


def test_an_unknown_source_is_refused(install):
    assert "must be apt, conda or none" in install("yum", status=1)[0]
