"""Finds the built tools and runs them."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("TILEWRIGHT_BIN", ROOT / "build/bin")).resolve()
# Models, vectors and workloads that may lie beside the checkout.
SHARED = ROOT.parent / "shared"


def call(
    tool: str | Path,
    *args: object,
    cwd: Path | None = None,
    status: int | None = 0,
    env: Mapping[str, str] | None = None,
    stdin: str = "",
    timeout: float = 900,
) -> "subprocess.CompletedProcess[str]":
    """Run a tool of BIN, or any program by its full path, and check its exit status.

    `status=None` accepts any status, and `env` adds to the environment.
    """
    command = [str(BIN / tool), *map(str, args)]
    done = subprocess.run(
        command,
        cwd=cwd,
        env={**os.environ, **(env or {})},
        input=stdin,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=timeout,
    )
    if status is not None and done.returncode != status:
        raise AssertionError(
            f"{' '.join(command)}\nexited with {done.returncode}, not {status}:\n"
            f"{done.stdout[-4000:]}{done.stderr[-4000:]}"
        )
    return done


def with_recorded_source(functions: str, source: str) -> str:
    """A module whose binary runs `functions` and says it is of `source`, as if miscompiled."""
    recorded = call("ttmlir-opt", "--ttir-record-source", stdin=source).stdout
    header, resources = recorded[: recorded.index("func.func")], recorded[recorded.index("{-#") :]
    return f"{header}{functions}}}\n{resources}"
