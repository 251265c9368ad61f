"""Writes a model as TTIR and safetensors."""

import dataclasses
import inspect
import operator
import os
import shutil
import tempfile
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from torch.export import ExportedProgram
from torch.export.graph_signature import InputKind, OutputKind
from torch.fx import Node
from torch.utils._pytree import keystr, tree_flatten_with_path, tree_leaves, tree_map_only

from .._errors import InputError
from .._remarks import Fallback, refuse
from ._decompositions import decompositions
from ._lowering import Lowered, example, lower, require_plain
from ._progress import progress
from ._sources import locate, path_of
from ._ttir import Argument, Graph, Unsupported, Value, ops_for, print_function


class _TensorsOnly(torch.nn.Module):
    """`torch.export` refuses a result that holds objects, such as a cache."""

    def __init__(self, model: Callable[..., Any]) -> None:
        super().__init__()
        self._exported = model

    def forward(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> list[torch.Tensor]:
        return _tensors_in(self._exported(*args, **kwargs))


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
) -> None:
    """Writes `model(*args, **kwargs)` as TTIR, with a .safetensors file of the same name.

    That holds the weights under their names in the model, and the given inputs as examples. The
    results are the tensors that the model returns, and then the new values of those it changes.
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
    # One tensor that is given for two arguments would make them one.
    given = tree_map_only(
        torch.Tensor, lambda x: x.detach().clone(), (tuple(args), dict(kwargs or {}))
    )
    with progress("tracing the model"), torch.no_grad():
        program = torch.export.export(_TensorsOnly(model), given).run_decompositions(
            decompositions()
        )
    text, tensors = _write(program, _name_inputs(model, *given))

    text_path.parent.mkdir(parents=True, exist_ok=True)
    # Neither file replaces an older one until both are whole.
    with tempfile.TemporaryDirectory(dir=text_path.parent) as folder:
        Path(folder, "text").write_text(text)
        save_file(tensors, Path(folder, "tensors"))
        shutil.copymode(Path(folder, "text"), Path(folder, "tensors"))
        Path(folder, "tensors").replace(text_path.with_suffix(".safetensors"))
        Path(folder, "text").replace(text_path)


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


def _bind_inputs(
    graph: Graph, program: ExportedProgram, given: list[tuple[str, Any]], values: dict[Node, Any]
) -> dict[Argument, torch.Tensor]:
    """Gives each placeholder its value. Tied weights are one argument."""
    inputs: dict[Argument, torch.Tensor] = {}
    first_with: dict[object, Value] = {}
    stored, leaves = program.state_dict | program.constants, iter(given)
    placeholders = program.graph.find_nodes(op="placeholder")
    for node, spec in zip(placeholders, program.graph_signature.input_specs, strict=True):
        if is_weight := spec.kind != InputKind.USER_INPUT:
            name, x = str(spec.target).removeprefix("_exported."), stored[str(spec.target)]
        else:
            name, x = next(leaves)
        if isinstance(x, torch.Tensor):
            memory = (x.data_ptr(), x.shape, x.stride(), x.dtype) if is_weight else node
            if memory not in first_with:
                first_with[memory] = Value(graph, tuple(x.shape), x.dtype)
                inputs[Argument(first_with[memory], name, is_weight)] = x.detach()
            values[node] = first_with[memory]
    return inputs


def _write(
    program: ExportedProgram, given: list[tuple[str, Any]]
) -> tuple[str, dict[str, torch.Tensor]]:
    graph = Graph()
    values: dict[Node, Any] = {}
    try:
        inputs = _bind_inputs(graph, program, given, values)
    except Unsupported as refusal:
        raise InputError(f"an input or a weight cannot be exported: {refusal}") from None
    _lower_all(graph, program, values)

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
    return print_function("forward", arguments, ops, results), tensors


def _lower_all(graph: Graph, program: ExportedProgram, values: dict[Node, Lowered | None]) -> None:
    fallbacks = []
    for node in program.graph.nodes:
        if node.op != "call_function" or example(node) is None:
            continue
        try:
            if node.target is operator.getitem:
                parts = values.get(node.args[0])
                values[node] = parts[node.args[1]] if isinstance(parts, list) else None
            else:
                values[node] = lower(graph, node, lambda operand: _value_of(graph, values, operand))
        except Unsupported as refusal:
            fallbacks.append(Fallback(str(node.target), locate(node), str(refusal)))
    refuse(fallbacks, "an exported model has no PyTorch to fall back on")


def _value_of(graph: Graph, values: dict[Node, Lowered | None], node: Node) -> Value:
    """The result of an op that was refused gets a stand-in, so that the others are listed too."""
    if isinstance(value := values.get(node), Value):
        return value
    tensor = require_plain(example(node))
    return Value(graph, tuple(tensor.shape), tensor.dtype)
