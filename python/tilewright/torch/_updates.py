"""Finds the parts of an input that a graph changes, so that only they cross to the host."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch.fx import Node

from ._lowering import arguments_of
from ._rules import aten

# The ops that replace a view of a tensor, and the op that takes that view.
_VIEWS = {
    aten.select_scatter.default: aten.select.int,
    aten.slice_scatter.default: aten.slice.Tensor,
}


class Edit(NamedTuple):
    """`tensor[view][indices] = elements`."""

    elements: Node
    #: None for all of the view.
    indices: Sequence[Node | None] | None = None
    #: View ops, outermost first, with their arguments.
    views: Sequence[tuple[Any, Sequence[object]]] = ()

    @property
    def operands(self) -> list[Node]:
        return [self.elements, *filter(None, self.indices or ())]

    def apply(self, tensor: torch.Tensor, operands: dict[Node, torch.Tensor]) -> None:
        for view, arguments in self.views:
            tensor = view(tensor, *arguments)
        if self.indices is None:
            tensor.copy_(operands[self.elements])
        else:
            indices = [index and operands[index] for index in self.indices]
            aten.index_put_(tensor, indices, operands[self.elements])


def _trace_back(new: Node, is_old: Callable[[Node], bool]) -> list[Edit] | None:
    edits: list[Edit] = []
    while not is_old(new):
        if new.target not in (aten.index_put.default, *_VIEWS):
            return None
        base, *rest = arguments_of(new)
        if new.target in _VIEWS:
            edits[:0] = _edit_view(base, _VIEWS[new.target], *rest)
        else:
            indices, elements, accumulates = rest
            # The host might round a sum otherwise than the device did.
            if accumulates:
                return None
            edits.insert(0, Edit(elements, indices))
        new = base
    return edits


def _edit_view(base: Node, view: Any, part: Node, *where: object) -> list[Edit]:
    def is_old(node: Node) -> bool:
        return node.target is view and arguments_of(node) == [base, *where]

    edits = _trace_back(part, is_old) or [Edit(part)]
    return [edit._replace(views=[(view, where), *edit.views]) for edit in edits]


def find_edits(old: Node, new: Node) -> list[Edit]:
    """What turns `old` into `new`, which at worst is a copy of all of it."""
    return _trace_back(new, lambda node: node is old) or [Edit(new)]
