"""Makes a working TT_METAL_HOME from conda-forge's package, which stays as it is."""

import hashlib
import json
import re
import shutil
from pathlib import Path

from . import CONDA, HOME, elf

PAGE_SIZE = 4096
# ttsim serves the workers at their translated coordinates.
TTSIM_WORKERS = range(18, 26)


def copy_sources() -> None:
    """The package splits the kernel headers between two trees."""
    installed = CONDA / "libexec/tt-metalium"
    (wheel,) = {path.resolve() for path in CONDA.glob("lib/python3.*/site-packages/ttnn")}
    for source, target in (
        (installed / "runtime", "runtime"),
        (installed / "tt_metal", "tt_metal"),
        (installed / "ttnn", "ttnn"),
        (wheel / "tt_metal", "tt_metal"),
        (wheel / "cpp", "ttnn/cpp"),
        (wheel / "api", "ttnn/api"),
    ):
        shutil.copytree(source, HOME / target, dirs_exist_ok=True)


def repair_program(path: Path) -> None:
    """The loader writes to .dynamic, so no read-only segment may claim its last page."""
    image = path.read_bytes()
    if not elf.is_host_program(image):
        return
    segments = list(elf.segments(image))
    ends = [s.address + s.size for s in segments if s.kind == elf.PT_DYNAMIC]
    with path.open("r+b") as file:
        for segment in segments:
            page = segment.address - segment.address % PAGE_SIZE
            if segment.kind == elf.PT_LOAD and any(page < end <= segment.address for end in ends):
                file.seek(segment.flags_offset)
                file.write(bytes([segment.flags | elf.PF_W]))


def describe_ttsim() -> None:
    """Writes what Metalium reads only when it runs on a simulator."""
    folder = HOME / "ttsim"
    folder.mkdir()
    chip = (HOME / "tt_metal/soc_descriptors/wormhole_b0_80_arch.yaml").read_text()
    workers = [f"{x}-{y}" for y in TTSIM_WORKERS for x in TTSIM_WORKERS]
    for key, cores in (("eth", ""), ("functional_workers", ", ".join(workers))):
        chip = re.sub(rf"(?m)^{key}:\s*\[[^]]*\]", f"{key}: [{cores}]", chip)
    (folder / "soc_descriptor.yaml").write_text(chip)

    # Metalium runs this to start a simulator. The bridge is running already, as the
    # runtime's own child, and waits on this descriptor for the address to listen on.
    launcher = folder / "run.sh"
    launcher.write_text('#!/bin/sh\necho "$NNG_SOCKET_ADDR" >&4\n')
    launcher.chmod(0o755)

    last = len(TTSIM_WORKERS) - 1
    grid = {
        "compute_with_storage_grid_range": {"start": [0, 0], "end": [last, last]},
        "storage_cores": [],
        "dispatch_cores": [],
        "dispatch_core_type": "tensix",
    }
    by_axis = dict.fromkeys(("row", "col"), {"1": grid, "2": grid})
    # JSON is YAML.
    (HOME / "tt_metal/core_descriptors/wormhole_b0_versim_1x1_arch.yaml").write_text(
        json.dumps(dict.fromkeys(("galaxy", "nebula_x1", "nebula_x2"), by_axis), indent=2)
    )


def main() -> None:
    # Written last, so that an interrupted or outdated copy is made again.
    stamp = HOME / "repaired"
    version = hashlib.sha256(Path(__file__).read_bytes()).hexdigest()
    if stamp.exists() and stamp.read_text() == version:
        return
    shutil.rmtree(HOME, ignore_errors=True)
    copy_sources()
    for path in (HOME / "runtime/sfpi/compiler").rglob("*"):
        if path.is_file():
            repair_program(path)
    describe_ttsim()
    stamp.write_text(version)


if __name__ == "__main__":
    main()
