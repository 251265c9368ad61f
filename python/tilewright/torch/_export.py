"""Writes a model as TTIR and safetensors."""

import dataclasses
import inspect
import operator
import os
import shutil
import tempfile
import traceback
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch.export import ExportedProgram
from torch.export.graph_signature import InputKind, OutputKind
from torch.fx import Node
from torch.fx.experimental.symbolic_shapes import GuardOnDataDependentSymNode
from torch.fx.traceback import annotate_fn
from torch.utils._pytree import keystr, tree_flatten_with_path, tree_leaves, tree_map_only

from .._errors import CompileError, InputError
from .._options import MAX_CHIPS
from .._remarks import Fallback, Location, refuse
from ._decompositions import decompositions
from ._lowering import Lowered, example, lower, require_plain
from ._parallel import Plan, by_rank, mesh_rules, piece_of, trace_rank
from ._progress import progress
from ._rules import RULES
from ._sources import innermost, locate, path_of
from ._ttir import Argument, Graph, Unsupported, Value, ops_for, print_function


class _TensorsOnly(torch.nn.Module):
    """`torch.export` refuses a result that holds objects, such as a cache."""

    def __init__(self, model: Callable[..., Any]) -> None:
        super().__init__()
        # PyTorch notes the lines of no function but `forward`, unless it is annotated.
        self._exported = annotate_fn({})(model) if inspect.isroutine(model) else model

    def forward(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> list[torch.Tensor]:
        return _tensors_in(self._exported(*args, **kwargs))


class _Input(NamedTuple):
    name: str
    given: Any
    is_weight: bool = False
    #: Of a weight that the chips share out.
    axis: int | None = None


def _tensors_in(result: object) -> list[torch.Tensor]:
    tensors = []
    for leaf in tree_leaves(result):
        if isinstance(leaf, torch.Tensor):
            tensors.append(leaf)
        elif dataclasses.is_dataclass(leaf):
            tensors += _tensors_in([getattr(leaf, each.name) for each in dataclasses.fields(leaf)])
    return tensors


def export(
    model: Callable[..., Any],
    args: Sequence[Any],
    path: str | os.PathLike[str],
    kwargs: Mapping[str, Any] | None = None,
    *,
    chips: int = 1,
    plan: Plan | None = None,
) -> None:
    """Writes `model(*args, **kwargs)` as TTIR, with a .safetensors file of the same name.

    That holds the weights under their names in the model, and the given inputs as examples. The
    results are the tensors that the model returns, and then the new values of those it changes.
    With `chips` and a tensor-parallel `plan`, the program is for a mesh of that many.
    """
    from safetensors.torch import save_file

    text_path = Path(path)
    if text_path.suffix != ".mlir":
        raise InputError(f"the path must end in .mlir, but is {text_path}")
    if not callable(model):
        raise InputError(f"the model must be a module or a function, not {type(model).__name__}")
    if not isinstance(args, tuple | list):
        raise InputError(
            f"args must be a tuple of the model's arguments, not {type(args).__name__}"
        )
    model = getattr(model, "_orig_mod", model)
    if not isinstance(chips, int) or not 1 <= chips <= MAX_CHIPS:
        raise InputError(f"chips={chips!r} must be from 1 to {MAX_CHIPS}")
    if chips > 1 and plan is None:
        raise InputError(f"chips={chips} needs a plan, which says how to split the model")
    if plan is not None and not isinstance(model, torch.nn.Module):
        raise InputError("a plan applies to a module, not to a function")
    if isinstance(model, torch.nn.Module) and any(
        hasattr(x, "device_mesh") for x in model.parameters()
    ):
        raise InputError("the model is split already; give export the whole one, and the plan")
    # One tensor that is given for two arguments would make them one.
    given = tree_map_only(
        torch.Tensor, lambda x: x.detach().clone(), (tuple(args), dict(kwargs or {}))
    )
    inputs = [_Input(*named) for named in _name_inputs(model, *given)]
    with progress("tracing the model"), torch.no_grad():
        if plan is None or not isinstance(model, torch.nn.Module):
            programs = [_trace(_TensorsOnly(model), given)]
        else:
            programs = []
            for number in range(chips):
                rank = trace_rank(model, plan, number, chips, given, _tensors_in)
                programs.append(_trace(rank.function, rank.examples))
            inputs = [
                *(_Input(name, whole, True, axis) for name, whole, axis in rank.weights),
                *(each for each in inputs if isinstance(each.given, torch.Tensor)),
            ]
    text, tensors = _write(programs, inputs, RULES if plan is None else mesh_rules())

    text_path.parent.mkdir(parents=True, exist_ok=True)
    # Neither file replaces an older one until both are whole.
    with tempfile.TemporaryDirectory(dir=text_path.parent) as folder:
        Path(folder, "text").write_text(text)
        save_file(tensors, Path(folder, "tensors"))
        shutil.copymode(Path(folder, "text"), Path(folder, "tensors"))
        Path(folder, "tensors").replace(text_path.with_suffix(".safetensors"))
        Path(folder, "text").replace(text_path)


def _trace(module: torch.nn.Module, args: tuple[Any, ...]) -> ExportedProgram:
    try:
        traced = torch.export.export(module, args)
    except GuardOnDataDependentSymNode as error:
        frames = traceback.walk_tb(error.__traceback__)
        file, line = innermost((frame.f_code.co_filename, line) for frame, line in frames)
        raise CompileError(
            f"a branch or a shape depends on the data at {Location('', file, line)}, so this cannot"
            " be one program. Export the parts before and after it, or use torch.compile"
        ) from None
    program: ExportedProgram = traced.run_decompositions(decompositions())
    return program


def _name_inputs(
    model: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any]
) -> list[tuple[str, Any]]:
    """Each leaf of the arguments, named after the parameter of `forward` that takes it."""
    parameters = inspect.signature(getattr(model, "forward", model)).parameters.values()
    names = [each.name for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD]
    names += [f"args.{i}" for i in range(len(args) - len(names))]
    return [
        (".".join(filter(None, [name, path_of(keystr(place))])), leaf)
        for name, argument in [*zip(names, args, strict=False), *kwargs.items()]
        for place, leaf in tree_flatten_with_path(argument)[0]
    ]


def _alike(programs: Sequence[ExportedProgram]) -> list[tuple[Node, ...]]:
    """Each node, as every rank has it."""
    ops = [
        [node.target for node in each.graph.nodes if node.op == "call_function"]
        for each in programs
    ]
    if any(each != ops[0] for each in ops):
        raise InputError("the ranks run different ops; the chips may not divide some tensor")
    return list(zip(*(each.graph.nodes for each in programs), strict=True))


def _bind_inputs(
    graph: Graph, programs: Sequence[ExportedProgram], given: list[_Input], values: dict[Node, Any]
) -> dict[Argument, torch.Tensor]:
    """Gives each placeholder its value. Tied weights are one argument."""
    inputs: dict[Argument, torch.Tensor] = {}
    first_with: dict[object, Value] = {}
    stored, leaves = [each.state_dict | each.constants for each in programs], iter(given)
    specs = programs[0].graph_signature.input_specs
    for nodes, spec in zip(_alike(programs), specs, strict=False):
        if spec.kind == InputKind.USER_INPUT:
            name, x, is_weight, axis = next(leaves)
        else:
            x, *others = (each[str(spec.target)] for each in stored)
            name, is_weight, axis = str(spec.target).removeprefix("_exported."), True, None
            if not all(x.equal(other) for other in others):
                values |= dict.fromkeys(nodes, by_rank(list(map(graph.table, [x, *others]))))
                continue
        if isinstance(x, torch.Tensor):
            memory = (x.data_ptr(), x.shape, x.stride(), x.dtype) if is_weight else nodes
            if memory not in first_with:
                first_with[memory] = Value(graph, tuple(x.shape), x.dtype)
                inputs[Argument(first_with[memory], name, is_weight)] = x.detach()
            whole = first_with[memory]
            value = whole if axis is None else piece_of(whole, axis, len(programs))
            values |= dict.fromkeys(nodes, value)
    return inputs


def _write(
    programs: Sequence[ExportedProgram], given: list[_Input], rules: Mapping[Any, Any]
) -> tuple[str, dict[str, torch.Tensor]]:
    """`programs` has one for each chip."""
    graph = Graph()
    values: dict[Node, Any] = {}
    try:
        inputs = _bind_inputs(graph, programs, given, values)
    except Unsupported as refusal:
        raise InputError(f"an input or a weight cannot be exported: {refusal}") from None
    _lower_all(graph, programs, values, rules)

    program = programs[0]
    nodes: Any = program.graph.output_node().args[0]
    outputs = list(zip(nodes, program.graph_signature.output_specs, strict=True))
    outputs.sort(key=lambda output: output[1].kind != OutputKind.USER_OUTPUT)
    results = [values[node] for node, _ in outputs]
    if not results:
        raise InputError(
            "the model returns no tensor, by itself or in a tuple, list, dict or dataclass"
        )
    ops, used = ops_for(results, lambda _: False)
    arguments = [each for each in inputs if not each.is_parameter]
    arguments += [each for each in inputs if each.is_parameter and each.value in used]
    if twice := [
        name for name, count in Counter(each.name for each in arguments).items() if count > 1
    ]:
        raise InputError(f"two of the model's inputs and weights are both named {twice[0]!r}")
    # safetensors refuses tensors that share memory, or have gaps.
    tensors = {
        each.name if each.is_parameter else f"example:{each.name}": inputs[each].clone(
            memory_format=torch.contiguous_format
        )
        for each in arguments
    }
    return print_function("forward", arguments, ops, results, len(programs)), tensors


def _lower_all(
    graph: Graph,
    programs: Sequence[ExportedProgram],
    values: dict[Node, Lowered | None],
    rules: Mapping[Any, Any],
) -> None:
    def lower_one(node: Any) -> Lowered | None:
        if node.target is operator.getitem:
            parts = values.get(node.args[0])
            return parts[node.args[1]] if isinstance(parts, list) else None
        return lower(graph, node, lambda operand: _value_of(graph, values, operand), rules)

    fallbacks = []
    for nodes in _alike(programs):
        node = nodes[0]
        if node.op != "call_function" or example(node) is None:
            continue
        try:
            values |= dict.fromkeys(nodes, by_rank(list(map(lower_one, nodes))))
        except Unsupported as refusal:
            fallbacks.append(Fallback(str(node.target), locate(node), str(refusal)))
    refuse(fallbacks, "an exported model has no PyTorch to fall back on")


def _value_of(graph: Graph, values: dict[Node, Lowered | None], node: Node) -> Value:
    """The result of an op that was refused gets a stand-in, so that the others are listed too."""
    if isinstance(value := values.get(node), Value):
        return value
    tensor = require_plain(example(node))
    return Value(graph, tuple(tensor.shape), tensor.dtype)
