"""Builds a TTIR function, and evaluates it in NumPy as it grows.

g = Graph()
x = g.input((33, 70), "bf16")
y = g.sum(g.exp(x), dim_arg=[1], keep_dim=False)
print(to_mlir(y), y.estimate.exact)
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .estimate import Estimate, convert, is_float
from .ops import OPS
from .syntax import IN_PLACE, properties, tensor_type


@dataclass(eq=False)
class Value:
    """An argument, or an op with its result."""

    estimate: Estimate
    # The order in which values were made, which is their order in the IR.
    number: int
    op: str | None = None
    operands: tuple["Value", ...] = ()
    attributes: dict[str, Any] = field(default_factory=dict)
    # Discardable attributes, as text: `should_hoist`, or `tt.math_fidelity = "lofi"`.
    tags: list[str] = field(default_factory=list)
    name: str = ""
    comment: str = ""

    @property
    def shape(self) -> tuple[int, ...]:
        return self.estimate.shape

    @property
    def dtype(self) -> str:
        return self.estimate.dtype

    @property
    def type(self) -> str:
        return tensor_type(self.shape, self.dtype)


class Graph:
    """Has a method for each op of ops.py, which also takes `name=` and `tags=`."""

    def __init__(self, seed: int | Sequence[int] = 0) -> None:
        self.rng = np.random.default_rng(seed)
        self._count = 0
        self._comment = ""

    def _add(self, estimate: Estimate, **fields: Any) -> Value:
        self._count += 1
        return Value(estimate, self._count, **fields)

    def given(self, data: Any, dtype: str, name: str = "") -> Value:
        """An argument that holds `data`."""
        return self._add(Estimate(dtype, convert(data, dtype)), name=name)

    def input(
        self, shape: Sequence[int], dtype: str, low: float = -2, high: float = 2, name: str = ""
    ) -> Value:
        """An argument with uniform values in [low, high)."""
        if dtype == "i1":
            return self.given(self.rng.integers(0, 2, shape), dtype, name)
        if is_float(dtype):
            return self.given(self.rng.uniform(low, high, shape), dtype, name)
        return self.given(self.rng.integers(int(low), int(high), shape), dtype, name)

    def parameter(
        self, name: str, shape: Sequence[int], dtype: str, low: float, high: float
    ) -> Value:
        value = self.input(shape, dtype, low, high, name)
        value.tags.append("ttcore.argument_type = #ttcore.argument_type<parameter>")
        return value

    def comment(self, text: str) -> None:
        """Puts a comment above the next op."""
        self._comment = text

    def apply(
        self, op: str, *operands: Value, name: str = "", tags: Iterable[str] = (), **attributes: Any
    ) -> Value:
        estimate = OPS[op](*(operand.estimate for operand in operands), **attributes)
        value = self._add(estimate, op=op, operands=operands, attributes=attributes, name=name)
        value.tags, value.comment, self._comment = list(tags), self._comment, ""
        return value

    def __getattr__(self, op: str) -> Callable[..., Value]:
        if op not in OPS:
            raise AttributeError(op)
        return lambda *operands, **attributes: self.apply(op, *operands, **attributes)


def values_of(*results: Value) -> list[Value]:
    """Everything that the results depend on, in order."""
    found, pending = set(), list(results)
    while pending:
        if (value := pending.pop()) not in found:
            found.add(value)
            pending += value.operands
    return sorted(found, key=lambda value: value.number)


def arguments_of(*results: Value) -> list[Value]:
    return [value for value in values_of(*results) if not value.op]


def ops_of(*results: Value) -> list[Value]:
    return [value for value in values_of(*results) if value.op]


def to_mlir(*results: Value, function: str = "main") -> str:
    """A function that returns `results`, with just the ops and arguments that they need."""
    names: dict[Value, str] = {}

    def tags(entries: list[str]) -> str:
        return f" {{{', '.join(entries)}}}" if entries else ""

    def listed(values: Sequence[Value]) -> tuple[str, str]:
        return ", ".join(names[v] for v in values), ", ".join(v.type for v in values)

    arguments = []
    for index, value in enumerate(arguments_of(*results)):
        names[value] = f"%{value.name or f'arg{index}'}"
        label = [f'ttir.name = "{value.name}"'] if value.name else []
        arguments.append(f"\n    {names[value]}: {value.type}{tags(label + value.tags)}")

    body: list[str] = []
    for index, value in enumerate(ops_of(*results)):
        assert value.op
        operands, types = listed(value.operands)
        call = f'"ttir.{value.op}"({operands})'
        call += properties(value.op, len(value.operands), value.attributes) + tags(value.tags)
        if value.comment:
            body.append("\n" * bool(body) + f"  // {value.comment}")
        if value.op in IN_PLACE:
            names[value] = names[value.operands[0]]
            body.append(f"  {call} : ({types}) -> ()")
        else:
            names[value] = f"%{value.name or f'v{index}'}"
            body.append(f"  {names[value]} = {call} : ({types}) -> {value.type}")

    returned, types = listed(results)
    header = f"func.func @{function}({','.join(arguments)}\n) -> ({types}) {{"
    return "\n".join([header, *body, f"  return {returned} : {types}", "}\n"])
