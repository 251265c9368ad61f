"""Shows a terminal what a long compile is doing."""

import contextlib
import shutil
import sys
import threading
import time
from collections.abc import Iterator

_QUIET_SECONDS = 1


@contextlib.contextmanager
def progress(doing: str) -> Iterator[None]:
    """Counts the seconds on one line of standard error, and then erases it."""
    terminal, start, done = sys.stderr, time.monotonic(), threading.Event()
    if terminal is None or not terminal.isatty():
        yield
        return

    def count() -> None:
        erase = ""
        while not done.wait(_QUIET_SECONDS):
            line = f"tilewright: {doing} ({time.monotonic() - start:.0f} s)"
            erase = "\r\33[K"
            # A line that wraps could not be erased.
            print(
                erase + line[: shutil.get_terminal_size().columns - 1],
                end="",
                file=terminal,
                flush=True,
            )
        print(erase, end="", file=terminal, flush=True)

    counter = threading.Thread(target=count, daemon=True)
    counter.start()
    try:
        yield
    finally:
        done.set()
        counter.join()
