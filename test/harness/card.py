"""A stand-in for Metalium's worker, to play cards that ttsim cannot be. It computes nothing."""

import json
import sys
from pathlib import Path

from .tools import ROOT, call

# It gives one reply to every request, and notes each start in the file `opened`.
WORKER = """
import pathlib, socket, struct, sys
folder = pathlib.Path(sys.argv[0]).parents[1]
with (folder / "opened").open("a") as log:
    log.write("opened\\n")
reply = (folder / "reply.bin").read_bytes()
channel = socket.socket(fileno=3).makefile("rwb")
while size := channel.read(4):
    channel.read(*struct.unpack("<I", size))
    channel.write(struct.pack("<I", len(reply)) + reply)
    channel.flush()
"""


def pretend_card(folder: Path, chip: dict[str, object]) -> dict[str, str]:
    """Returns the environment in which Metalium finds `chip`, a ChipDesc of the schema."""
    (folder / "bin").mkdir(parents=True)
    (folder / "reply.json").write_text(json.dumps({"chip": chip}))
    schema = ["-I", ROOT / "schema", ROOT / "runtime/devices/metalium/protocol.fbs"]
    root = ["--root-type", "tilewright.metalium.rpc.Reply"]
    call("/usr/bin/env", "flatc", "--binary", *root, *schema, "reply.json", cwd=folder)
    bridge = "import os; os.read(3, 1)"
    for name, text in ("metalium-worker", WORKER), ("ttsim-bridge", bridge):
        program = folder / f"bin/tilewright-{name}"
        program.write_text(f"#!{sys.executable}\n{text}")
        program.chmod(0o755)
    (folder / "libttsim.so").touch()
    return {
        "TILEWRIGHT_METALIUM_DIR": str(folder),
        "TILEWRIGHT_TTSIM": str(folder / "libttsim.so"),
    }


def harvested_wormhole() -> dict[str, object]:
    """One of the chips of an n300, which has seven rows of workers."""
    chip = json.loads(call("ttrt", "query", "--result-file", "/dev/null").stdout)
    rows = {"grid_rows": 7, "worker_noc_y": chip["worker_noc_y"][:7]}
    return {**chip, **rows, "arch": "WormholeB0"}
