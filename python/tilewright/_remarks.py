"""Tells the user what does not run on the device."""

import re
import warnings
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from ._errors import CompileError, CompileWarning

# Where `warnings` notes what it has shown.
_SHOWN: dict[Any, Any] = {}


class Location(NamedTuple):
    module: str = ""
    file: str = ""
    line: int = 0

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.file else "an unknown line"
        return f"{place}, in {self.module}" if self.module else place


class Fallback(NamedTuple):
    op: str
    location: Location
    reason: str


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

    def warn(self, diagnostics: str, in_pytorch: Sequence[Fallback] = ()) -> None:
        """It passes on the compiler's own warnings too."""
        for text in re.findall(r"^.*?warning: (.*)", diagnostics, re.M):
            warnings.warn(text, CompileWarning, stacklevel=1)
        on_cpu = _on_the_cpu(diagnostics)
        lines = _list("runs in PyTorch", in_pytorch) + _list("runs on the CPU", on_cpu)
        if news := [line for line in lines if line not in self._told]:
            self._told.update(news)
            text = "\n".join(["some ops do not run on the device:", *news])
            _, file, line = [*in_pytorch, *on_cpu][0].location
            warnings.warn_explicit(text, CompileWarning, file, line, "tilewright", _SHOWN)
