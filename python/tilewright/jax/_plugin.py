"""The part of the PJRT plugin that needs jaxlib. The rest is in the native module."""

import functools
import os
import shlex
from collections.abc import Callable
from typing import Any

import jax
from jax._src import xla_bridge
from jax._src.interpreters import mlir as lowering
from jaxlib import xla_client
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import chlo, stablehlo

from .. import _native
from .._compile import compiler_flags
from .._errors import InputError
from .._options import Options
from .._remarks import Reporter
from .._session import session_for

PLATFORM = "tilewright"
#: Below the CPU's, so that installing the package changes no program.
PRIORITY = -100
_reporter = Reporter()


def _from_environment() -> dict[str, Any]:
    given: dict[str, Any] = {}
    for item in shlex.split(os.environ.get("TILEWRIGHT_OPTIONS", "")):
        name, equals, text = item.removeprefix("--").partition("=")
        if not equals:
            raise InputError(f"TILEWRIGHT_OPTIONS must hold name=value items, not {item!r}")
        given[name.replace("-", "_")] = text
    return given


def _parse(given: dict[str, Any]) -> Options:
    """Values may be text, as all of the environment's are."""
    truths = {"true": True, "1": True, "false": False, "0": False}
    readers: dict[str, Callable[[str], object]] = {
        "threads": int,
        "timeout": float,
        "check_finite": lambda text: truths[text.lower()],
        "freeze_weights": lambda text: truths[text.lower()],
        "chips": int,
    }
    for name in readers.keys() & given.keys():
        try:
            given[name] = readers[name](str(given[name]))
        except (KeyError, ValueError):
            raise InputError(f"{name}={given[name]} is not a valid option") from None
    if (chips := given.pop("chips", 1)) != 1:
        raise InputError(f"chips={chips} asks for several devices, and only one is supported")
    return Options.parse(given)


@functools.cache
def _open() -> tuple[_native.Session, Options]:
    options = _parse(_from_environment())
    return session_for(options.device, options.threads, options.timeout), options


def _read_module(code: bytes) -> tuple[str, str, list[int]]:
    """The text, the name, and the inputs that are donated."""
    with lowering.make_ir_context() as context:
        module = stablehlo.deserialize_portable_artifact(context, code)
        attributes = module.operation.attributes
        attributes["jax.scatter_drops_windows"] = ir.UnitAttr.get()
        name = ir.StringAttr(attributes["sym_name"]).value if "sym_name" in attributes else "main"
        main: Any = ir.SymbolTable(module.operation)["main"]
        donated = [
            i
            for i, each in enumerate(main.arg_attrs)
            if "tf.aliasing_output" in each or "jax.buffer_donor" in each
        ]
        resident = ir.DictAttr.get({"ttir.resident": ir.UnitAttr.get()})
        main.arg_attrs = ir.ArrayAttr.get([resident] * len(main.arguments))
        # The generic form changes least between releases, and has locations before it is checked.
        text = module.operation.get_asm(enable_debug_info=True, print_generic_op_form=True)
        return str(text), name, donated


def _compile(
    code: bytes, serialized_options: bytes
) -> tuple[_native.Program, str, list[int], bool]:
    session, opened = _open()
    overrides = xla_client.CompileOptions.ParseFromString(serialized_options).env_option_overrides
    # The rest are for XLA, in a program that also runs there.
    ours = {name.replace("-", "_"): x for name, x in overrides if not name.startswith("xla_")}
    options = _parse(_from_environment() | ours)
    for name in "device", "threads", "timeout":
        if name in ours and getattr(options, name) != getattr(opened, name):
            raise InputError(f"set {name} in TILEWRIGHT_OPTIONS: it holds for the whole device")
    text, name, donated = _read_module(code)
    with compiler_flags(
        options.compiler, session if opened.device == "metalium" else None
    ) as flags:
        binary = _native.compile_cached(text.encode(), flags)
    _reporter.warn(binary.diagnostics())
    program = _native.Program(session, binary, binary.program_names().index("main"))
    return program, name, donated, options.check_finite


def _keep_whole(primitive: Any, op: Callable[[Any], Any]) -> None:
    """JAX would spell the function out, and hide a GELU that is written with it."""
    lowering.register_lowering(primitive, lambda _, x, **__: [op(x)], platform=PLATFORM)


def initialize() -> None:
    version = [int(part) for part in stablehlo.get_current_version().split(".")]
    _native.serve_jax(version, lambda: _open()[0], _compile)
    # JAX has no public way to say either. It would warn of the platform in every program.
    xla_bridge._nonexperimental_plugins.add(PLATFORM)
    lowering._platforms_with_donation.append(PLATFORM)
    xla_bridge.register_plugin(PLATFORM, priority=PRIORITY, library_path=_native.__file__)
    _keep_whole(jax.lax.erfc_p, chlo.erfc)
