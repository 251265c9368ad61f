"""Compiles and runs graphs through the command line, and holds the results against NumPy."""

import json
import re
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from .estimate import Array
from .graph import Value, arguments_of, to_mlir, values_of
from .tools import call

# The options, and the tags of an op, by which a user allows less than the declared types give.
ALLOWS_LESS = re.compile(r"fast.math(?! ?= ?false)|math.fidelity(?!\W+auto)|dest.acc\W+false")


@dataclass
class Run:
    outputs: list[Array]
    # The program's entry in the result file.
    stats: dict[str, Any]
    binary: Path


@dataclass
class Runner:
    folder: Path
    device: str = "simulator"
    kind: str = "ttm"
    # Sees each binary for Wormhole before it runs.
    inspect: Callable[[Path], None] | None = None

    def compile(self, mlir: str, options: Sequence[str] = ()) -> Path:
        """Each binary gets a folder of its own. An option is spelt `name=value`."""
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        source, binary = folder / "model.mlir", folder / f"model.{self.kind}"
        source.write_text(mlir)
        flags = (f"--{option}" for option in ("verify-each", *options))
        call("ttmlir-compile", source, "-o", binary, *flags)
        if self.inspect and "mock-system-desc-arch=blackhole" not in options:
            self.inspect(binary)
        return binary

    def execute(self, binary: Path, inputs: Sequence[Array], args: Sequence[object] = ()) -> Run:
        """Runs one program. Where there are several, `args` chooses it."""
        folder = Path(tempfile.mkdtemp(dir=binary.parent))
        for index, array in enumerate(inputs):
            np.save(folder / f"input_{index}.npy", array)
        files = ["--input-dir", folder, "--output-dir", folder, "--result-file", "result.json"]
        call(
            "ttrt", "run", binary, "--device", self.device, *files, *args, cwd=folder, timeout=3600
        )
        (stats,) = json.loads((folder / "result.json").read_text())[0]["programs"]
        count = len(list(folder.glob("output_*.npy")))
        outputs = [np.load(folder / f"output_{index}.npy") for index in range(count)]
        # Those of a run that failed stay, to reproduce it with.
        for path in folder.glob("*.npy"):
            path.unlink()
        return Run(outputs, stats, binary)

    def run(self, *results: Value, options: Sequence[str] = (), args: Sequence[object] = ()) -> Run:
        """Every op that is not tagged runs on the device, unless `options` say otherwise."""
        if not any(option.startswith("cpu-fallback=") for option in options):
            options = [*options, "cpu-fallback=off"]
        binary = self.compile(to_mlir(*results), options)
        return self.execute(binary, inputs_of(*results), args)

    def check(
        self, *results: Value, options: Sequence[str] = (), args: Sequence[object] = ()
    ) -> Run:
        """Runs and compares. Independent cases are quickest as results of one call."""
        run = self.run(*results, options=options, args=args)
        compare(results, run.outputs, options)
        return run


def inputs_of(*results: Value) -> list[Array]:
    return [argument.estimate.exact for argument in arguments_of(*results)]


def compare(
    results: Sequence[Value], outputs: Sequence[Array], options: Sequence[str] = ()
) -> None:
    """Fails with each wrong result, and the part of the graph that gives it."""
    failures = []
    for index, (result, got) in enumerate(zip(results, outputs, strict=True)):
        tags = [tag for value in values_of(result) for tag in value.tags]
        fast_math = any(map(ALLOWS_LESS.search, [*options, *tags]))
        problem = result.estimate.mismatch(got, fast_math)
        if not result.estimate.is_sharp():
            problem = "is too ill-conditioned to check"
        if problem:
            failures.append(f"result {index} {problem}\n{to_mlir(result)[:3000]}")
    if failures:
        raise AssertionError(f"{len(failures)} of {len(results)} wrong\n" + "\n".join(failures))
