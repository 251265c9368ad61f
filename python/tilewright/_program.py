"""A function of a binary, loaded on a device."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import Array, assign, from_tensor, refuse_overlaps, to_tensor, writable
from ._dlpack import through_dlpack
from ._errors import InputError
from ._record import Statistics
from ._session import Device, DeviceArray, Donated, session_for


@dataclass(frozen=True)
class TensorSpec:
    """An input or output. `dtype` is spelt as in MLIR."""

    name: str
    shape: tuple[int, ...]
    dtype: str
    is_parameter: bool
    #: The model updates it in place, and so changes the array that a call is given.
    is_updated: bool = False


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
        check_finite: bool = False,
    ) -> None:
        names = binary.program_names()
        if function is None and len(names) == 1:
            function = names[0]
        if function is None or function not in names:
            raise InputError(f"function={function!r} must name one of {names}")
        self._session = session_for(device, threads, timeout, binary.arch())
        self._native = _native.Program(self._session, binary, names.index(function))
        self._check_finite = check_finite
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
        outputs = [from_tensor(*output) for output in self._call(args, named)]
        return tuple(x.astype(np.float32) if x.dtype == np.float16 else x for x in outputs)

    def run_on_device(self, /, *args: ArrayLike, **named: ArrayLike) -> tuple[DeviceArray, ...]:
        """As `run`, but the outputs stay on the device."""
        return self._run_on_device(args, named, prefetched=[])

    def _run_on_device(
        self, args: Sequence[Any], named: dict[str, Any], prefetched: list[int]
    ) -> tuple[DeviceArray, ...]:
        """The `prefetched` outputs also cross to the host, as part of the run."""
        outputs = self._call(args, named, prefetched)
        return tuple(DeviceArray(self._session, output) for output in outputs)

    def _call(
        self, args: Sequence[Any], named: dict[str, Any], prefetched: list[int] | None = None
    ) -> list[Any]:
        names = [spec.name for spec in self.inputs]
        if unknown := sorted(named.keys() - names):
            raise InputError(f"@{self.name} has no input {unknown[0]!r}; it has {names}")
        others = [name for name in names if name not in named]
        if len(args) != len(others):
            raise InputError(f"@{self.name} needs {len(others)} arrays, {others}; got {len(args)}")
        rest = iter(args)
        given = [through_dlpack(named[name] if name in named else next(rest)) for name in names]
        donated = [index for index, value in enumerate(given) if isinstance(value, Donated)]
        arguments = list(map(self._argument, self.inputs, given))
        inputs = zip(self.inputs, given, strict=True)
        refuse_overlaps({spec.name: value for spec, value in inputs if spec.is_updated})
        outputs, updates = self._native.run(arguments, donated, prefetched, self._check_finite)
        for index, update in updates.items():
            assign(given[index], *update)
        return outputs

    def _argument(self, spec: TensorSpec, value: Any) -> Any:
        value = value.array if isinstance(value, Donated) else value
        if isinstance(value, DeviceArray):
            return value._on(self._session)
        if spec.is_updated:
            writable(spec.name, spec.dtype, value)
        return to_tensor(spec.name, value)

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
