"""The part of the PJRT plugin that needs jaxlib. The rest is in the native module."""

import functools
import math
import os
import shlex
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import numpy as np
from jax._src import xla_bridge
from jax._src.interpreters import mlir as lowering
from jax._src.lax import linalg
from jaxlib import xla_client
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import chlo, stablehlo

from .. import _native
from .._compile import compiler_flags
from .._errors import InputError
from .._options import MAX_CHIPS, Options
from .._remarks import Reporter
from .._session import session_for
from . import _qr
from ._partition import devices_in, partition, read_partitioned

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


def _parse(given: dict[str, Any]) -> tuple[Options, int]:
    """The options, and the count of devices. Values may be text, as the environment's are."""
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
    if not 1 <= (chips := given.pop("chips", 1)) <= MAX_CHIPS:
        raise InputError(f"chips={chips} must be from 1 to {MAX_CHIPS}")
    return Options.parse(given), chips


@functools.cache
def _open() -> tuple[_native.Session, Options, int]:
    options, chips = _parse(_from_environment())
    return session_for(options.device, options.threads, options.timeout), options, chips


class _Compiled(NamedTuple):
    """As in pjrt/Host.h."""

    program: _native.Program
    name: str
    donated: list[int]
    checks_finite: bool
    devices: list[int]
    is_replicated: bool
    assignment: bytes
    partitioned: bytes


def _main_of(module: Any) -> Any:
    return ir.SymbolTable(module.operation)["main"]


def _print(module: Any, replicas: int, partitions: int) -> str:
    """Tags a module for the compiler. Among several devices, each has its own of every array."""
    unit, main = ir.UnitAttr.get(), _main_of(module)
    attributes = module.operation.attributes
    attributes["jax.scatter_drops_windows"] = unit
    for name, count in ("replicas", replicas), ("partitions", partitions):
        attributes[f"mhlo.num_{name}"] = ir.Attribute.parse(f"{count} : i32")
    tags: dict[str, Any] = {"ttir.per_chip": unit} if replicas * partitions > 1 else {}
    main.arg_attrs = ir.ArrayAttr.get(
        [ir.DictAttr.get(tags | {"ttir.resident": unit})] * len(main.arguments)
    )
    if tags:
        main.res_attrs = ir.ArrayAttr.get([ir.DictAttr.get(tags)] * len(main.type.results))
    # The generic form changes least between releases, and has locations before it is checked.
    return str(module.operation.get_asm(enable_debug_info=True, print_generic_op_form=True))


def _options_for(given: xla_client.CompileOptions, chips: int) -> Options:
    _, opened, devices = _open()
    # The rest are for XLA, in a program that also runs there.
    ours = {
        name.replace("-", "_"): x
        for name, x in given.env_option_overrides
        if not name.startswith("xla_")
    }
    options, count = _parse(_from_environment() | ours)
    for name in "device", "threads", "timeout", "chips":
        if name in ours and getattr(options, name, count) != getattr(opened, name, devices):
            raise InputError(f"set {name} in TILEWRIGHT_OPTIONS: it holds for the whole device")
    # The environment's mesh is for the programs that use all of it.
    shape = str(options.compiler.get("mesh_shape", "")).split(",")
    if "mesh_shape" not in ours and all(map(str.isdigit, shape)):
        if math.prod(map(int, shape)) != devices:
            raise InputError(f"mesh_shape={','.join(shape)} does not have chips={devices} chips")
        if chips != devices:
            return _parse(
                {k: x for k, x in _from_environment().items() if k != "mesh_shape"} | ours
            )[0]
    return options


def _compile(code: bytes, serialized_options: bytes) -> _Compiled:
    session, opened, _ = _open()
    given = xla_client.CompileOptions.ParseFromString(serialized_options)
    placed = given.device_assignment or xla_client.DeviceAssignment.create(np.zeros((1, 1), int))
    devices = devices_in(placed.serialize())
    options = _options_for(given, len(devices))
    partitioned = partition(code, serialized_options) if placed.computation_count() > 1 else b""
    with lowering.make_ir_context() as context:
        module = stablehlo.deserialize_portable_artifact(context, code)
        attributes = module.operation.attributes
        name = ir.StringAttr(attributes["sym_name"]).value if "sym_name" in attributes else "main"
        donated = [
            i
            for i, each in enumerate(_main_of(module).arg_attrs)
            if "tf.aliasing_output" in each or "jax.buffer_donor" in each
        ]
        module = read_partitioned(partitioned) if partitioned else module
        text = _print(module, placed.replica_count(), placed.computation_count())
    with compiler_flags(
        options.compiler, session if opened.device == "metalium" else None
    ) as flags:
        binary = _native.compile_cached(text.encode(), flags)
    _reporter.warn(binary.diagnostics())
    program = _native.Program(session, binary, binary.program_names().index("main"))
    return _Compiled(
        program,
        name,
        donated,
        options.check_finite,
        devices,
        placed.replica_count() > 1,
        placed.serialize(),
        partitioned,
    )


def _keep_whole(primitive: Any, op: Callable[[Any], Any]) -> None:
    """JAX would spell the function out, and hide a GELU that is written with it."""
    lowering.register_lowering(primitive, lambda _, x, **__: [op(x)], platform=PLATFORM)


def _spell_out(primitive: Any, function: Callable[..., Any]) -> None:
    """JAX would call a library that only other devices have."""
    rule = lowering.lower_fun(function, multiple_results=primitive.multiple_results)
    lowering.register_lowering(primitive, rule, platform=PLATFORM)


def initialize() -> None:
    version = [int(part) for part in stablehlo.get_current_version().split(".")]
    _native.serve_jax(version, lambda: _open()[::2], _compile)
    # JAX has no public way to say either. It would warn of the platform in every program.
    xla_bridge._nonexperimental_plugins.add(PLATFORM)
    lowering._platforms_with_donation.append(PLATFORM)
    xla_bridge.register_plugin(PLATFORM, priority=PRIORITY, library_path=_native.__file__)
    _keep_whole(jax.lax.erfc_p, chlo.erfc)
    _spell_out(linalg.geqrf_p, _qr.geqrf)
    _spell_out(linalg.householder_product_p, _qr.householder_product)
