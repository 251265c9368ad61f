"""Single ops with their expected results, written out in either spelling of TTIR."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .estimate import Array, convert, is_float
from .syntax import tensor_type


class Raw(str):
    """An attribute that is already MLIR."""


@dataclass
class Tensor:
    data: Array
    dtype: str

    @property
    def type(self) -> str:
        return tensor_type(self.data.shape, self.dtype)

    @property
    def wide(self) -> Array:
        """Floats in double precision, to compute the expected results with."""
        return self.data.astype(np.float64) if is_float(self.dtype) else self.data


def tensor(data: Any, dtype: str) -> Tensor:
    return Tensor(convert(data, dtype), dtype)


def _spell(value: Any) -> str:
    if isinstance(value, Raw):
        return value
    if isinstance(value, bool | str):
        return json.dumps(value)
    if isinstance(value, int):
        return f"{value} : i32"
    if isinstance(value, float):
        return f"0x{np.array(value, np.float32).view(np.uint32):08X} : f32"
    return f"array<i32{': ' * bool(value)}{', '.join(map(str, value))}>"


@dataclass
class Case:
    op: str
    operands: Sequence[Tensor]
    results: Sequence[Tensor]
    attributes: dict[str, Any]
    # Whether the op rounds nothing.
    exact: bool = False
    region: str = ""

    def render(self, name: str, with_destinations: bool) -> str:
        """The op, reading `%name_K` and defining `%name#K`."""
        lines, operands = [], [f"%{name}_{i}" for i in range(len(self.operands))]
        types = [operand.type for operand in self.operands]
        attributes = dict(self.attributes)
        if with_destinations and operands:
            for i, result in enumerate(self.results):
                lines.append(f"%{name}_out{i} = tensor.empty() : {result.type}")
                operands.append(f"%{name}_out{i}")
                types.append(result.type)
            sizes = attributes.get("operandSegmentSizes", [len(self.operands)])
            attributes["operandSegmentSizes"] = [*sizes, len(self.results)]
        text = ", ".join(f"{key} = {_spell(value)}" for key, value in attributes.items())
        lines.append(
            f'%{name}:{len(self.results)} = "ttir.{self.op}"({", ".join(operands)}) <{{{text}}}> '
            f"{self.region} : ({', '.join(types)}) -> ({', '.join(r.type for r in self.results)})"
        )
        return "\n".join(lines)


def to_function(cases: Sequence[Case], with_destinations: bool) -> str:
    """One function that takes every operand and returns every result."""
    arguments, body, returned, types = [], [], [], []
    for number, case in enumerate(cases):
        name = f"c{number}"
        arguments += [f"%{name}_{i}: {x.type}" for i, x in enumerate(case.operands)]
        body.append(case.render(name, with_destinations))
        returned += [f"%{name}#{i}" for i in range(len(case.results))]
        types += [result.type for result in case.results]
    header = f"func.func @main({', '.join(arguments)}) -> ({', '.join(types)}) {{"
    return "\n".join([header, *body, f"return {', '.join(returned)} : {', '.join(types)}", "}\n"])


def find_mistakes(
    cases: Sequence[Case], outputs: Sequence[Array], tolerances: dict[str, float]
) -> list[str]:
    """A tolerance is a share of each element, plus a tenth of that share of the median one."""
    mistakes = []
    expected = [(case, result) for case in cases for result in case.results]
    for (case, want), got in zip(expected, outputs, strict=True):
        assert (got.shape, got.dtype) == (want.data.shape, want.data.dtype), case.op
        right = (got == want.data) | ((got != got) & (want.data != want.data))
        finite = np.isfinite(want.wide)
        if is_float(want.dtype) and not case.exact and finite.any():
            size = np.abs(want.wide)
            allowed = tolerances[want.dtype] * (size + 0.1 * np.median(size[finite]))
            with np.errstate(invalid="ignore"):
                right = right | (finite & (np.abs(got - want.wide) <= allowed))
        if not right.all():
            at = tuple(np.argwhere(~right)[0].tolist())
            mistakes.append(
                f"{case.render('x', False)}\n  is wrong in {np.count_nonzero(~right)} places: "
                f"{got[at]} at {at}, not {want.data[at]}"
            )
    return mistakes
