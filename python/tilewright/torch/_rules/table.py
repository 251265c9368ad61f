"""The table of rules, each of which writes one ATen op in TTIR.

A rule takes an `Out`, and then every argument of the op's schema in order, with defaults filled in
and tensors as `Value`s. What it returns is cast to the op's type and reshaped or broadcast to its
shape, so a rule may compute in a wider type and keep reduced axes. It raises `Unsupported` to leave
the op to PyTorch, or returns None in place of one result of several.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import torch

from .._ttir import Graph, Operand, Value, wide_dtype

aten: Any = torch.ops.aten
prims: Any = torch.ops.prims


class Out(NamedTuple):
    """The op's first result, as PyTorch has inferred it."""

    graph: Graph
    shape: tuple[int, ...]
    dtype: torch.dtype

    def typed(self, operand: Operand, dtype: torch.dtype | None = None) -> Value:
        """A tensor or a number, in the result's type or in `dtype`."""
        dtype = dtype or self.dtype
        return operand.to(dtype) if isinstance(operand, Value) else self.graph.full(operand, dtype)

    @property
    def wide_dtype(self) -> torch.dtype:
        """The type that PyTorch computes the result in."""
        return wide_dtype(self.dtype)

    def wide(self, operand: Operand) -> Value:
        """A tensor or a number, in that type. A number is not rounded to the result's first."""
        if isinstance(operand, Value):
            return self.typed(operand).widened()
        return self.typed(operand, self.wide_dtype)


Results = Value | Sequence[Value | None]
Rule = Callable[..., Results]
RULES: dict[Any, Rule] = {}
_R = TypeVar("_R", bound=Rule)


def overloads(names: str) -> list[Any]:
    """Finds ATen's ops by name. `add.Tensor,Scalar` is two of them, and `relu` is the default."""
    found = []
    for name in names.split():
        packet, _, kinds = name.partition(".")
        found += [getattr(getattr(aten, packet), kind or "default") for kind in kinds.split(",")]
    return found


def rule(names: str) -> Callable[[_R], _R]:
    def register(function: _R) -> _R:
        RULES.update(dict.fromkeys(overloads(names), function))
        return function

    return register


def add_rules(table: dict[str, Rule]) -> None:
    for names, function in table.items():
        rule(names)(function)


def axis_of(x: Value, dim: int) -> int:
    return dim % max(x.rank, 1)


def at_least_1d(x: Value) -> Value:
    return x.with_rank(1)
