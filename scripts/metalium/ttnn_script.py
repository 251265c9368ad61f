"""Runs a Python script under the vendor's ttnn package, on a card or on ttsim."""

import argparse
import os
import select
import signal
import socket
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from . import CONDA, HOME, PREFIX

# Where the bridge, and the script that Metalium runs to reach it, expect their socket.
BRIDGE_FD = 3
CLIENT_FD = 4


def _start(
    stack: ExitStack, command: Sequence[object], env: Mapping[str, str], fds: Mapping[int, int]
) -> int:
    """Returns a pidfd. The process and its children end when `stack` does."""
    actions = [(os.POSIX_SPAWN_DUP2, ours, theirs) for theirs, ours in fds.items()]
    words = list(map(str, command))
    pid = os.posix_spawn(words[0], words, env, file_actions=actions, setpgroup=0)
    stack.callback(os.waitpid, pid, 0)
    stack.callback(os.killpg, pid, signal.SIGKILL)
    return os.pidfd_open(pid)


def run(script: Path, arguments: Sequence[str]) -> int:
    with ExitStack() as stack:
        cache = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        env = {
            **os.environ,
            "TT_METAL_HOME": str(HOME),
            "TT_METAL_CACHE": str(cache),
            "TT_METAL_SLOW_DISPATCH_MODE": "1",
            "TT_METAL_INSPECTOR": "0",
            "TT_METAL_LOGGER_LEVEL": "Error",
            "LOGURU_LEVEL": "WARNING",
        }
        watched, fds = [], {}
        if ttsim := os.environ.get("TILEWRIGHT_TTSIM"):
            env |= {
                "TT_METAL_SIMULATOR": str(HOME / "ttsim"),
                "ARCH_NAME": "wormhole_b0",
                # These name a socket in /tmp.
                "USER": f"tilewright_{os.getpid()}",
                "NNG_SOCKET_NAME": cache.name,
            }
            near, far = (stack.enter_context(end).fileno() for end in socket.socketpair())
            bridge = [PREFIX / "bin/tilewright-ttsim-bridge", Path(ttsim).resolve()]
            watched.append(_start(stack, bridge, env, {BRIDGE_FD: near}))
            fds[CLIENT_FD] = far
        python = _start(stack, [CONDA / "bin/python", script, *arguments], env, fds)
        # Metalium waits for ever on a dead simulator, so the bridge is watched too.
        if python not in select.select([python, *watched], [], [])[0]:
            sys.exit("error: ttsim stopped")
        ended = os.waitid(os.P_PIDFD, python, os.WEXITED | os.WNOWAIT)
    return ended.si_status if ended and ended.si_code == os.CLD_EXITED else 1


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("script", type=Path, help="as ttmlir-translate --ttnn-to-python writes")
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="for the script")
    options = parser.parse_args()
    if not HOME.is_dir():
        sys.exit("error: Metalium is not set up; run scripts/setup-metalium")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    return run(options.script, options.arguments)
