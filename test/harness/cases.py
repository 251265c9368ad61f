"""Single ops with their expected results, written out in either spelling of TTIR."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .estimate import Array, convert, is_float
from .syntax import tensor_type

SIGNIFICANT_BITS = {"bf16": 8, "f16": 11, "f32": 24, "f64": 53}
# What an op may lose before it rounds its result.
SHARES = {"bf16": 2.0**-11, "f16": 2.0**-14, "f32": 1e-5, "f64": 1e-12}
# The matrix unit rounds each product, attention its weights, and a scatter each partial result.
PRODUCTS = "attention|conv[^e]|dot_general|embedding_backward|linear|matmul|router|scatter|sdpa"
PRODUCT_SHARES = {**SHARES, "bf16": 2.0**-8, "f16": 2.0**-11}
# Fewer elements may all round luckily.
ENOUGH_FOR_A_NORM = 32


class Raw(str):
    """An attribute that is already MLIR."""


@dataclass
class Tensor:
    data: Array
    dtype: str
    # The data before it was rounded to the type.
    given: Array

    @property
    def type(self) -> str:
        return tensor_type(self.data.shape, self.dtype)

    @property
    def wide(self) -> Array:
        """Floats in double precision, to compute the expected results with."""
        return self.data.astype(np.float64) if is_float(self.dtype) else self.data


def tensor(data: Any, dtype: str) -> Tensor:
    return Tensor(convert(data, dtype), dtype, np.asarray(data))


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


def _find_wrong(case: Case, want: Tensor, got: Array) -> Any:
    """Marks the wrong elements of one result. Only a NaN passes for a NaN."""
    wrong = (got != want.data) & ~((got != got) & (want.data != want.data))
    finite = np.isfinite(want.wide)
    if not is_float(want.dtype) or case.exact or not finite.any():
        return wrong
    true = np.where(finite, want.given, 0).astype(np.float64)
    error = np.where(finite, np.abs(np.where(finite, got, 0) - true), np.inf)
    size = np.abs(true) + 0.1 * np.median(np.abs(true[finite]))
    half_ulp = np.ldexp(1.0, np.frexp(true)[1] - SIGNIFICANT_BITS[want.dtype] - 1)
    shares = PRODUCT_SHARES if re.search(PRODUCTS, case.op) else SHARES
    allowed = half_ulp + shares[want.dtype] * size
    if np.count_nonzero(finite) >= ENOUGH_FOR_A_NORM:
        rounding = np.linalg.norm(want.wide[finite] - true[finite])
        if np.linalg.norm(error[finite]) > max(3 * rounding, 1e-4 * np.linalg.norm(true)):
            allowed = half_ulp
    return wrong & ~(error <= allowed)


def find_mistakes(cases: Sequence[Case], outputs: Sequence[Array]) -> dict[int, str]:
    """Describes each case with a wrong result, by its position.

    An element may be off by half an ulp, plus a share of its size and of a tenth of the median
    size. In norm, a result may lose 1e-4, or three times what rounding it to its type does.
    """
    mistakes = {}
    expected = [(index, case, want) for index, case in enumerate(cases) for want in case.results]
    for (index, case, want), got in zip(expected, outputs, strict=True):
        assert (got.shape, got.dtype) == (want.data.shape, want.data.dtype), case.op
        wrong = np.asarray(_find_wrong(case, want, got))
        if wrong.any():
            at = tuple(np.argwhere(wrong)[0].tolist())
            mistakes[index] = (
                f"{case.render('x', False)}\n  is wrong in {np.count_nonzero(wrong)} places: "
                f"{got[at]} at {at}, not {want.given[at]}"
            )
    return mistakes
