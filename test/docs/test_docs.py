"""Follows each page of the manual as a reader would.

The `console` blocks of a page run in one shell. `$ ` starts a command and `(gdb) ` a line of its
input. Any other line must be a line of its output, in order, where `...` stands for any text.
"""

import os
import re
from dataclasses import dataclass, field

import pytest

from harness.tools import BIN, ROOT, call

SEPARATOR = "=== next command ==="


@dataclass
class Command:
    text: str
    typed: list[str] = field(default_factory=list)
    shown: list[str] = field(default_factory=list)

    def script(self):
        typed = "".join(f"{line}\n" for line in self.typed)
        return f"{{ {self.text}\n}} 2>&1 <<'END'\n{typed}END\necho \"{SEPARATOR} $?\"\n"


def commands_of(page):
    commands = []
    for block in re.findall(r"^```console\n(.*?)^```", page.read_text(), re.M | re.S):
        for line in block.splitlines():
            if line.startswith("$ "):
                commands.append(Command(line.removeprefix("$ ")))
            elif line.startswith("(gdb) "):
                commands[-1].typed.append(line.removeprefix("(gdb) "))
            else:
                commands[-1].shown.append(line)
    return commands


PAGES = [page for page in sorted(ROOT.glob("docs/*.md")) if commands_of(page)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    commands = commands_of(page)
    env = {"PATH": f"{BIN}:{os.environ['PATH']}", "TMPDIR": str(tmp_path)}
    script = "".join(command.script() for command in commands)
    printed = call("/bin/bash", "-c", script, cwd=tmp_path, env=env).stdout
    results = re.findall(rf"(.*?){SEPARATOR} (\d+)\n", printed, re.S)
    for command, (output, status) in zip(commands, results, strict=True):
        context = f"$ {command.text}\n{output}"
        # A command that the page shows no output of is meant to work.
        assert command.shown or status == "0", context
        lines = iter(output.replace("(gdb) ", "").splitlines())
        for shown in command.shown:
            pattern = ".*".join(map(re.escape, shown.split("...")))
            assert any(re.fullmatch(pattern, line) for line in lines), f"no {shown!r} in\n{context}"
