"""Shares an ATen graph between the device and PyTorch.

Nodes are lowered into one TTIR graph, in which a result of PyTorch's is an argument. That graph is
cut into stages, as few as the ops that PyTorch runs allow, and each stage is a program. The views
that the host needs are taken there, so results have eager mode's strides and aliasing.
"""

import contextlib
import operator
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import torch
from torch._prims.rng_prims import run_and_save_rng_state, run_with_rng_state
from torch.fx import GraphModule, Node

from .._remarks import Fallback
from ._lowering import Lowered, example, is_view, lower, memory_order, require_plain
from ._rules import aten, overloads
from ._sources import locate
from ._ttir import Argument, Check, Graph, Op, Unsupported, Value, inverse, ops_for
from ._updates import Edit, find_edits

TILE = 32
_UNSET = overloads("empty.memory_format empty_permuted empty_strided")
# Checkpointing draws the same numbers twice with these. They take the op as this argument.
_RANDOM_WRAPPERS = {run_and_save_rng_state: 0, run_with_rng_state: 1}


class Input(NamedTuple):
    name: str
    #: It is a parameter or a buffer.
    is_static: bool = False


class Update(NamedTuple):
    node: Node
    edits: list[Edit]
    operands: dict[Node, Value]
    #: The input's new elements, in its memory order, to keep on the device.
    kept: Value


@dataclass
class Stage:
    #: What the host evaluates first, in order.
    nodes: list[Node] = field(default_factory=list)
    arguments: list[Argument] = field(default_factory=list)
    ops: list[Op] = field(default_factory=list)
    #: Whether the host reads each.
    results: dict[Value, bool] = field(default_factory=dict)
    checks: list[Check] = field(default_factory=list)


def count_padded(shape: tuple[int, ...]) -> int:
    """The elements of a tensor's tiles."""
    count = 1
    for axis, length in enumerate(reversed((1, 1, *shape))):
        count *= length + -length % TILE if axis < 2 else length
    return count


def _pack(value: Value) -> Value:
    """Whole tiles cross to the host, and those of a token's rows are mostly padding."""
    rows = -(-value.size // TILE)
    padded = count_padded(value.shape)
    if padded < 8 * value.size or padded == count_padded((rows, TILE)):
        return value
    flat = value.reshape([value.size])
    if spare := rows * TILE - value.size:
        flat = flat.move("pad", [rows * TILE], padding=[0, spare], value=0)
    return flat.reshape([rows, TILE])


class Schedule:
    def __init__(self, module: GraphModule, inputs: list[Input]) -> None:
        self.graph = Graph()
        self.placeholders = [node for node in module.graph.nodes if node.op == "placeholder"]
        self.inputs = dict(zip(self.placeholders, inputs, strict=True))
        self.constants: dict[Node, object] = {}
        self.output = module.graph.output_node()
        self.stages: defaultdict[int, Stage] = defaultdict(Stage)
        self.fallbacks: dict[Node, Fallback] = {}
        #: The node that each argument of the graph is, in memory order.
        self.sources: dict[Value, Node] = {}
        #: The nodes that the host takes from the device, in memory order.
        self.downloads: dict[Node, Value] = {}
        #: The form in which a value that the host needs leaves its program.
        self.packed: dict[Value, Value] = {}
        self.updates: list[Update] = []
        #: The other ops that change an input. PyTorch runs them last.
        self.mutations: list[Node] = []
        self._lowered: dict[Node, Lowered] = {}
        #: The stage before which the host has each of its nodes.
        self._on_host = dict.fromkeys(self.placeholders, 0)
        self._last_effect = 0

        for node in module.graph.nodes:
            if node.op == "get_attr":
                self._add_constant(node, operator.attrgetter(str(node.target))(module))
            elif node.op == "call_function":
                self._add_call(node)
        for node in self.output.all_input_nodes:
            self._want(node)
        for check in self.graph.checks:
            self.graph.location = check.location
            self.stages[self._fetch(check.value)].checks.append(check)
        for number in reversed(range(max(self.stages, default=0) + 1)):
            self._cut(number)

    def _add_constant(self, node: Node, constant: object) -> None:
        self.constants[node] = constant
        self._on_host[node] = 0
        self.inputs[node] = Input(node.name, is_static=True)
        if isinstance(constant, torch.Tensor):
            node.meta["val"] = constant

    def _add_call(self, node: Node) -> None:
        if node.target is operator.getitem:
            self._add_part(node, *node.args)
        elif getattr(getattr(node.target, "_schema", None), "is_mutable", False):
            self._add_mutation(node)
        elif node.target is not aten._assert_tensor_metadata.default:
            checks = len(self.graph.checks)
            try:
                self._lowered[node] = lower(self.graph, node, self._value_of)
            except Unsupported as refusal:
                del self.graph.checks[checks:]
                self._fall_back(node, str(refusal))

    def _add_part(self, node: Node, *picking: Any) -> None:
        whole, position = picking
        parts = self._lowered.get(whole)
        if not isinstance(parts, list):
            self._call_on_host(node)
        elif part := parts[position]:
            self._lowered[node] = part

    def _fall_back(self, node: Node, reason: str) -> None:
        # In their order, ops draw the random numbers that they would in eager mode.
        self._last_effect = self._call_on_host(node, self._last_effect)
        op: Any = node.target
        if op in _RANDOM_WRAPPERS:
            op, reason = node.args[_RANDOM_WRAPPERS[op]], "it draws random numbers"
            # It has no example of its own. The op gives a tensor like its first, as dropout's does.
            if op is aten.bernoulli.p:
                node.meta["val"] = example(node.all_input_nodes[-1])
        if not is_view(node) and isinstance(example(node), torch.Tensor | list | tuple):
            self.fallbacks[node] = Fallback(str(op), locate(node), reason)

    def _add_mutation(self, node: Node) -> None:
        self._on_host[node] = 0
        if node.target is aten.copy_.default and node.args[0] in self.inputs:
            with contextlib.suppress(Unsupported):
                return self._add_update(node, *node.args)
        self.mutations.append(node)
        for operand in node.all_input_nodes:
            self._want(operand)

    def _add_update(self, node: Node, *copying: Any) -> None:
        old, new, *_ = copying
        self.graph.location = locate(new)
        edits = find_edits(old, new) if new in self._lowered else [Edit(new)]
        operands = {each: self._value_of(each) for edit in edits for each in edit.operands}
        whole = self._value_of(new).to(example(old).dtype).broadcast(example(old).shape)
        kept = whole.permute(memory_order(example(old)))
        self._keep(kept)
        for value in operands.values():
            self._fetch(value)
        self.updates.append(Update(node, edits, operands, kept))

    def _value_of(self, node: Node) -> Value:
        if node not in self._lowered:
            tensor = require_plain(example(node))
            if tensor.numel() == 0 or (tensor.numel() == 1 and node in self.constants):
                number = tensor.item() if tensor.numel() else 0
                self._lowered[node] = self.graph.full(number, tensor.dtype, tensor.shape)
            else:
                order = memory_order(tensor)
                shape = tuple(tensor.shape[axis] for axis in order)
                argument = Value(self.graph, shape, tensor.dtype, stage=self._on_host[node])
                self.sources[argument] = node
                self._lowered[node] = argument.permute(inverse(order))
        value = self._lowered[node]
        if not isinstance(value, Value):
            raise Unsupported("it takes a list that another op made")
        return value

    def _want(self, node: Node) -> int:
        """Has the host evaluate a node, and returns the stage before which it does."""
        if node in self._on_host:
            return self._on_host[node]
        if is_view(node) or node.target in _UNSET:
            return self._call_on_host(node)
        self.graph.location = locate(node)
        value = self.downloads[node] = self._value_of(node).permute(memory_order(example(node)))
        stage = self._on_host[node] = self._fetch(value) + 1
        self.stages[stage].nodes.append(node)
        return stage

    def _call_on_host(self, node: Node, earliest: int = 0) -> int:
        stage = self._on_host[node] = max([earliest, *map(self._want, node.all_input_nodes)])
        self.stages[stage].nodes.append(node)
        return stage

    def _keep(self, value: Value) -> None:
        if value.op and value.size:
            self.stages[value.stage or 0].results.setdefault(value, False)

    def _fetch(self, value: Value) -> int:
        """Lets the host read a value, and returns the stage after which it can."""
        if value.op and value.size:
            self.packed[value] = _pack(value)
            self.stages[value.stage or 0].results[self.packed[value]] = True
        return value.stage or 0

    def _cut(self, number: int) -> None:
        """What a stage takes from an earlier one stays on the device. Constants are made again."""
        stage = self.stages[number]
        stage.ops, given = ops_for(stage.results, lambda x: x.stage not in (None, number))
        changed = {update.node.args[0] for update in self.updates}
        for value in given:
            self._keep(value)
            node = self.sources.get(value)
            known = self.inputs.get(node) if node else None
            is_parameter = known is not None and known.is_static and node not in changed
            name = known.name if known else node.name if node else f"value_{len(stage.arguments)}"
            stage.arguments.append(Argument(value, name, is_parameter))
