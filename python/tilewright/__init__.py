"""Compiles TTIR for Tenstorrent accelerators, and runs it on NumPy arrays.

program = tilewright.compile("model.mlir", math_fidelity="hifi2")
probabilities = program(images, **weights)
"""

import contextlib
import os
import tempfile
import warnings

from . import _native
from ._errors import (
    BinaryError,
    CompileError,
    CompileWarning,
    DeviceError,
    Error,
    InputError,
    KernelError,
)
from ._program import Program, TensorSpec
from ._record import Record, Statistics, record
from ._session import Device, DeviceArray, donate, dram_bytes, session_for, to_device

__all__ = [
    "BinaryError",
    "CompileError",
    "CompileWarning",
    "Device",
    "DeviceArray",
    "DeviceError",
    "Error",
    "InputError",
    "KernelError",
    "Program",
    "Record",
    "Statistics",
    "TensorSpec",
    "compile",
    "donate",
    "dram_bytes",
    "load",
    "record",
    "to_device",
]
__version__ = _native.version()

# Tracebacks and pickles then hold the names that last.
_classes = CompileWarning, DeviceArray, Program, Record, Statistics, TensorSpec
for _type in Error, *Error.__subclasses__(), *_classes:
    _type.__module__ = __name__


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

    A string is the model's text if it names no file and holds a brace or a line break. `options`
    are those of ttmlir-compile, as in `enable_fusion=False` and `override_device_shape=(2, 4)`.
    Unless they name a chip, a model for Metalium is compiled for the card's own.
    """
    if not isinstance(text_or_path, str | os.PathLike):
        raise InputError(f"the model must be a str or a path, not {type(text_or_path).__name__}")
    if isinstance(text_or_path, str) and _is_text(text_or_path):
        source, is_path = text_or_path.encode(errors="surrogateescape"), False
    else:
        source, is_path = os.fsencode(text_or_path), True
    flags = [f"{name.replace('_', '-')}={_spell(value)}" for name, value in options.items()]
    with contextlib.ExitStack() as stack:
        if device == "metalium" and not any("system_desc" in name for name in options):
            # The card stays open while this name lives, so the program need not open it again.
            card = session_for(device, threads, timeout)
            path = os.path.join(stack.enter_context(tempfile.TemporaryDirectory()), "card.ttsys")
            card.save_system_desc(os.fsencode(path))
            flags.append(f"system-desc-path={path}")
        binary = _native.compile(source, is_path, flags)
    if "warning: " in binary.diagnostics():
        warnings.warn(binary.diagnostics(), CompileWarning, stacklevel=2)
    return Program(binary, function, device, threads, timeout)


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


def _is_text(string: str) -> bool:
    return ("{" in string or "\n" in string) and not os.path.exists(string)


def _spell(value: object) -> str:
    if isinstance(value, list | tuple):
        return ",".join(map(_spell, value))
    return str(value).lower() if isinstance(value, bool) else str(value)
