"""Makes programs from text and from binaries."""

import contextlib
import os
import tempfile
import warnings
from collections.abc import Iterator, Mapping

from . import _native
from ._errors import CompileWarning, InputError
from ._program import Program
from ._session import Device, session_for


def compile(
    text_or_path: str | os.PathLike[str],
    *,
    function: str | None = None,
    device: Device = "simulator",
    threads: int | None = None,
    timeout: float | None = None,
    check_finite: bool = False,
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
    # A card stays open while this name lives, so the program need not open it again.
    card = session_for(device, threads, timeout) if device == "metalium" else None
    with compiler_flags(options, card) as flags:
        binary = _native.compile(source, is_path, flags)
    if "warning: " in binary.diagnostics():
        warnings.warn(binary.diagnostics(), CompileWarning, stacklevel=2)
    return Program(binary, function, device, threads, timeout, check_finite)


def load(
    path: str | os.PathLike[str],
    *,
    function: str | None = None,
    device: Device = "simulator",
    threads: int | None = None,
    timeout: float | None = None,
    check_finite: bool = False,
) -> Program:
    """Loads a .ttm or .ttnn file. It holds code, so load only files that you trust.

    `function` chooses among several. `threads` limits the simulator's host threads, and
    `timeout` the seconds that one dispatch or one loop may take. With `check_finite`, a call
    raises `NotFiniteError` at the first dispatch that makes a NaN or an infinity.
    """
    binary = _native.Binary(os.fsencode(path))
    return Program(binary, function, device, threads, timeout, check_finite)


@contextlib.contextmanager
def compiler_flags(
    options: Mapping[str, object], card: _native.Session | None
) -> Iterator[list[str]]:
    """Spells options for the compiler, and names the card's chip unless they name one."""
    flags = [f"{name.replace('_', '-')}={_spell(value)}" for name, value in options.items()]
    if card is None or any("system_desc" in name for name in options):
        yield flags
        return
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "card.ttsys")
        card.save_system_desc(os.fsencode(path))
        yield [*flags, f"system-desc-path={path}"]


def _is_text(string: str) -> bool:
    return ("{" in string or "\n" in string) and not os.path.exists(string)


def _spell(value: object) -> str:
    if isinstance(value, list | tuple):
        return ",".join(map(_spell, value))
    return str(value).lower() if isinstance(value, bool) else str(value)
