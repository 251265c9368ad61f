import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from harness.graph import Graph, to_mlir
from harness.runner import inputs_of
from harness.tools import call


@dataclass
class Shell:
    """A user in a folder of their own, which has their $TMPDIR in it."""

    folder: Path

    @property
    def kernels(self):
        return self.folder / "tmp"

    def __call__(self, *args, status=0, env=None, **options):
        """Runs ttrt, and returns all that it printed."""
        env = {"TMPDIR": str(self.kernels), **(env or {})}
        done = call("ttrt", *args, cwd=self.folder, status=status, env=env, **options)
        return done.stdout + done.stderr

    def compile(self, model, name="model.ttm", options=()):
        """`model` is MLIR text, or results of a graph, whose inputs are saved in in/."""
        if not isinstance(model, str):
            (self.folder / "in").mkdir(exist_ok=True)
            for index, array in enumerate(inputs_of(*model)):
                np.save(self.folder / f"in/input_{index}.npy", array)
            model = to_mlir(*model)
        binary = self.folder / name
        binary.parent.mkdir(exist_ok=True)
        source = binary.with_suffix(".mlir")
        source.write_text(model)
        call("ttmlir-compile", source, "-o", binary, *(f"--{option}" for option in options))
        return name

    def save(self, name, array):
        np.save(self.folder / name, array)
        return name

    def load(self, name):
        return np.load(self.folder / name)

    def outputs(self, *args):
        self("run", *args, "--output-dir", "out")
        return [np.load(path) for path in sorted(self.folder.glob("out/output_*.npy"))]

    def results(self, subcommand="run"):
        return json.loads((self.folder / f"{subcommand}_results.json").read_text())

    def edit(self, pattern, old, new):
        """Changes the one dumped kernel that matches `pattern` and holds `old`."""
        (path,) = [path for path in self.kernels.glob(pattern) if old in path.read_text()]
        path.write_text(path.read_text().replace(old, new))
        return path

    def passthrough(self, *types, name="model.ttm"):
        """Compiles a function that returns its arguments, which are named a, b, c ..."""
        tensors = [f"tensor<{each}>" for each in types]
        names = [chr(ord("a") + index) for index in range(len(types))]
        pairs = zip(names, tensors, strict=True)
        arguments = ", ".join(f'%{n}: {tensor} {{ttir.name = "{n}"}}' for n, tensor in pairs)
        results, values = ", ".join(tensors), ", ".join(f"%{each}" for each in names)
        body = f"func.func @main({arguments}) -> ({results}) {{ return {values} : {results} }}"
        return self.compile(body, name)


@pytest.fixture
def ttrt(tmp_path):
    (tmp_path / "tmp").mkdir()
    return Shell(tmp_path)


@pytest.fixture
def g():
    return Graph()


@pytest.fixture
def product(ttrt, g):
    """Compiles model.ttm, which multiplies the two tensors of in/, and returns them."""
    a, b = g.input((64, 64), "bf16"), g.input((64, 64), "bf16")
    ttrt.compile([g.multiply(a, b)])
    return a.estimate.exact, b.estimate.exact
