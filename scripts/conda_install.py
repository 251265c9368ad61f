"""Installs packages from conda-forge: conda_install.py PREFIX SPEC...

It keeps the versions that PREFIX has, and finishes an install that was interrupted.
"""

import asyncio
import os
import sys
from pathlib import Path

import rattler

CHANNELS = [os.environ.get("TILEWRIGHT_CONDA_CHANNEL", "conda-forge")]
# We link MLIR's archives, so its shared library, which not every mirror has, is not needed.
WITHOUT_DEPENDENCIES = ("mlir==",)


async def install(prefix: Path, specs: list[str]) -> None:
    gateway = rattler.Gateway()
    alone = [spec for spec in specs if spec.startswith(WITHOUT_DEPENDENCIES)]
    present = [rattler.PrefixRecord.from_path(path) for path in prefix.glob("conda-meta/*.json")]
    records = await rattler.solve(
        CHANNELS,
        [spec for spec in specs if spec not in alone],
        gateway=gateway,
        locked_packages=present,
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    for spec in alone:
        (builds,) = await gateway.query(CHANNELS, ["linux-64"], [spec], recursive=False)
        if not builds:
            raise LookupError(f"{CHANNELS[0]} has no {spec}")
        records.append(max(builds, key=lambda record: record.build_number))
    await rattler.install(records, prefix, show_progress=sys.stderr.isatty())


def main() -> int:
    try:
        asyncio.run(install(Path(sys.argv[1]), sys.argv[2:]))
    except KeyboardInterrupt:
        failure = "interrupted; run the same command to go on"
    except Exception as error:  # The library's errors have no common base.
        failure = f"error: cannot install from {CHANNELS[0]}: {error}"
    else:
        return 0
    print(failure, file=sys.stderr, flush=True)
    return 1


if __name__ == "__main__":
    # The library's threads cannot be joined, and one that is still in Python aborts its shutdown.
    os._exit(main())
