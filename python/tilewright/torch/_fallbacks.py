"""Tells the user what does not run on the device."""

import re
import warnings
from collections.abc import Iterable
from typing import Any

from .._errors import CompileError, CompileWarning
from ._schedule import Fallback
from ._ttir import Location

# Where `warnings` notes what it has shown.
_SHOWN: dict[Any, Any] = {}


def _on_the_cpu(diagnostics: str) -> list[Fallback]:
    """Reads the compiler's remarks."""
    remarks = re.findall(
        r"^(?:(.*):(\d+):\d+: )?.*remark: .*'(\S+)' runs on the CPU: (.*)", diagnostics, re.M
    )
    return [
        Fallback(op, Location("", file, int(line or 0)), why) for file, line, op, why in remarks
    ]


def _list(verb: str, fallbacks: Iterable[Fallback]) -> list[str]:
    """Layers that share a line are named by the first."""
    first = {(op, place[1:], why): place for op, place, why in reversed(list(fallbacks))}
    return [f"  {op} at {place}, {verb}: {why}" for (op, _, why), place in reversed(first.items())]


def refuse(fallbacks: Iterable[Fallback], since: str) -> None:
    if lines := _list("needs PyTorch", fallbacks):
        raise CompileError("\n".join([f"some ops cannot run on the device, and {since}:", *lines]))


class Reporter:
    """Warns once of each op of a graph, however many shapes that is compiled for."""

    def __init__(self) -> None:
        self._told: set[str] = set()

    def warn(self, in_pytorch: list[Fallback], diagnostics: str) -> None:
        """It passes on the compiler's own warnings too."""
        for text in re.findall(r"^.*?warning: (.*)", diagnostics, re.M):
            warnings.warn(text, CompileWarning, stacklevel=1)
        on_cpu = _on_the_cpu(diagnostics)
        lines = _list("runs in PyTorch", in_pytorch) + _list("runs on the CPU", on_cpu)
        if news := [line for line in lines if line not in self._told]:
            self._told.update(news)
            text = "\n".join(["some ops do not run on the device:", *news])
            _, file, line = (in_pytorch + on_cpu)[0].location
            warnings.warn_explicit(text, CompileWarning, file, line, "tilewright", _SHOWN)
