"""Compiles TTIR for Tenstorrent accelerators, and runs it on NumPy arrays.

program = tilewright.compile("model.mlir", math_fidelity="hifi2")
probabilities = program(images, **weights)
"""

import os

from . import _native
from .errors import BinaryError, CompileError, DeviceError, Error, InputError, KernelError
from .program import Device, Program, Statistics, TensorSpec

__all__ = [
    "BinaryError",
    "CompileError",
    "Device",
    "DeviceError",
    "Error",
    "InputError",
    "KernelError",
    "Program",
    "Statistics",
    "TensorSpec",
    "compile",
    "load",
]


def compile(
    text_or_path: str | os.PathLike[str],
    *,
    function: str | None = None,
    device: Device = "simulator",
    threads: int | None = None,
    timeout: float | None = None,
    **options: object,
) -> Program:
    """Compiles a model and loads it, as `load` does.

    A string that holds `func.func` is the model's text. `options` are those of ttmlir-compile,
    as in `enable_fusion=False` and `override_device_shape=(2, 4)`.
    """
    is_text = isinstance(text_or_path, str) and "func.func" in text_or_path
    flags = [f"{name.replace('_', '-')}={_spell(value)}" for name, value in options.items()]
    binary, diagnostics = _native.compile(os.fsencode(text_or_path), not is_text, flags)
    return Program(binary, function, device, threads, timeout, diagnostics)


def load(
    path: str | os.PathLike[str],
    *,
    function: str | None = None,
    device: Device = "simulator",
    threads: int | None = None,
    timeout: float | None = None,
) -> Program:
    """Loads a .ttm or .ttnn file. It holds code, so load only files that you trust.

    `function` chooses among several. `threads` limits the simulator's host threads, and
    `timeout` the seconds that one dispatch may take.
    """
    return Program(_native.Binary(os.fsencode(path)), function, device, threads, timeout)


def _spell(value: object) -> str:
    if isinstance(value, list | tuple):
        return ",".join(map(_spell, value))
    return str(value).lower() if isinstance(value, bool) else str(value)
