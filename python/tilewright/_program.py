"""A function of a binary, loaded on a device."""

from dataclasses import dataclass
from typing import Literal

from numpy.typing import ArrayLike

from . import _native
from ._arrays import Array, from_tensor, to_tensor, writable
from ._errors import InputError

Device = Literal["simulator", "metalium"]


@dataclass(frozen=True)
class TensorSpec:
    """An input or output. `dtype` is spelt as in MLIR."""

    name: str
    shape: tuple[int, ...]
    dtype: str
    is_parameter: bool
    #: The model updates it in place, and so changes the array that a call is given.
    is_updated: bool = False


@dataclass(frozen=True)
class Statistics:
    """What one call did. Only the simulator counts bytes."""

    seconds: float
    dispatches: int
    cores_used: int
    cpu_ops: tuple[str, ...]
    dram_read_bytes: int
    dram_write_bytes: int
    noc_bytes: int


def _specs(rows: list[tuple[str, list[int], str, bool, bool]]) -> tuple[TensorSpec, ...]:
    return tuple(TensorSpec(row[0], tuple(row[1]), *row[2:]) for row in rows)


class Program:
    """Made by `compile` and `load`. Calls release the GIL, and take turns."""

    def __init__(
        self,
        binary: _native.Binary,
        function: str | None,
        device: Device,
        threads: int | None,
        timeout: float | None,
    ) -> None:
        names = binary.program_names()
        if function is None and len(names) == 1:
            function = names[0]
        if function is None or function not in names:
            raise InputError(f"function={function!r} must name one of {names}")
        if device not in ("simulator", "metalium"):
            raise InputError(f"device={device!r} must be 'simulator' or 'metalium'")
        for name, value in ("threads", threads), ("timeout", timeout):
            if value is not None and not value > 0:
                raise InputError(f"{name}={value!r} must be positive")
        self._native = _native.Program(
            binary, names.index(function), device == "metalium", threads or 0, timeout
        )
        self.name = function
        self.inputs = _specs(self._native.inputs())
        self.outputs = _specs(self._native.outputs())
        #: The compiler's warnings and remarks.
        self.diagnostics = binary.diagnostics()

    def run(self, /, *args: ArrayLike, **named: ArrayLike) -> tuple[Array, ...]:
        """Returns every output, with bf16 and f16 as float32.

        Keywords are matched by `ttir.name`, and `args` fill the other inputs in order. Work that
        depends on parameters alone stays on the device until their contents change.
        """
        names = [spec.name for spec in self.inputs]
        if unknown := sorted(named.keys() - names):
            raise InputError(f"@{self.name} has no input {unknown[0]!r}; it has {names}")
        others = [name for name in names if name not in named]
        if len(args) != len(others):
            raise InputError(f"@{self.name} needs {len(others)} arrays, {others}; got {len(args)}")
        rest = iter(args)
        given = [named[name] if name in named else next(rest) for name in names]
        caches = [
            writable(spec.name, spec.dtype, value)
            for spec, value in zip(self.inputs, given, strict=True)
            if spec.is_updated
        ]
        tensors = [to_tensor(name, value) for name, value in zip(names, given, strict=True)]
        results = [from_tensor(*result) for result in self._native.run(tensors)]
        for cache, updated in zip(caches, results[len(self.outputs) :], strict=True):
            cache[...] = updated
        return tuple(results[: len(self.outputs)])

    def __call__(self, /, *args: ArrayLike, **named: ArrayLike) -> Array | tuple[Array, ...]:
        """As `run`, but a lone output is not put in a tuple."""
        outputs = self.run(*args, **named)
        return outputs[0] if len(outputs) == 1 else outputs

    @property
    def statistics(self) -> Statistics:
        """Of the last call."""
        return Statistics(**self._native.statistics())

    def __repr__(self) -> str:
        def types(specs: tuple[TensorSpec, ...]) -> str:
            return ", ".join("x".join([*map(str, spec.shape), spec.dtype]) for spec in specs)

        return f"<tilewright.Program @{self.name}({types(self.inputs)}) -> ({types(self.outputs)})>"
