"""The back end of `torch.compile`.

Dynamo's graph may have symbolic sizes. It is traced down to ATen anew for each set of sizes that it
is called with, so all that follows sees static shapes, and adds nothing to Dynamo's guards.
"""

import contextlib
import functools
import sys
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch._dynamo.backends.common import aot_autograd
from torch._dynamo.convert_frame import compile_lock
from torch._functorch._aot_autograd.descriptors import PlainAOTInput
from torch._guards import TracingContext, tracing
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.fx import GraphModule, Node
from torch.fx.experimental.symbolic_shapes import ShapeEnv
from torch.utils._python_dispatch import is_traceable_wrapper_subclass

from .._errors import InputError
from .._options import Options
from .._remarks import Fallback, Location, Reporter, refuse
from ._decompositions import decompositions
from ._execution import Executable
from ._progress import progress
from ._schedule import Input, Schedule
from ._sources import innermost, path_of

#: How many shapes of one graph stay loaded. The others load again from the disk cache.
LOADED_SHAPES = 32


def backend(
    graph: GraphModule,
    example_inputs: Sequence[object],
    *,
    options: Mapping[str, Any] | None = None,
    mode: str | None = None,
) -> Callable[..., Any]:
    """What `backend="tilewright"` names. A `mode` tunes Inductor, and means nothing here."""
    _lift_recompile_limits()
    return _Graph(graph, example_inputs, Options.parse(options or {}))


def _lift_recompile_limits() -> None:
    """Past them, Dynamo would go on in eager mode. A limit that the user has set stays."""
    config: Any = torch._dynamo.config
    for name in "recompile_limit", "accumulated_recompile_limit":
        if config._is_default(name):
            setattr(config, name, sys.maxsize)


def _unrolling_lstms(graph: GraphModule) -> contextlib.AbstractContextManager[object]:
    """With oneDNN on, PyTorch would trace an LSTM to one opaque op of that library's."""
    if any("lstm" in str(node.target) for node in graph.graph.nodes):
        return torch.backends.mkldnn.flags(False, None, None, None)
    return contextlib.nullcontext()


def _left_out(graph: GraphModule) -> list[Fallback]:
    """Dynamo ends a graph at an op such as `nonzero`, and has PyTorch run it."""
    ending: Any = getattr(graph, "compile_subgraph_reason", None)
    if not ending or not ending.reason.startswith("Dynamic shape operator"):
        return []
    place = Location("", *innermost((frame.filename, frame.lineno) for frame in ending.user_stack))
    return [Fallback("an op", place, "a shape depends on the data")]


def _describe(node: Node, example: object) -> Input:
    source = getattr(node.meta.get("grapharg"), "source", None)
    expression = source.name if source else node.name
    return Input(
        path_of(expression), isinstance(example, torch.nn.Parameter) or "._buffers[" in expression
    )


def _is_number(node: Node) -> bool:
    """Whether a placeholder stands for a Python number, and not for a tensor of the user's."""
    # A float comes in a tensor, whose `item` the graph takes.
    if getattr(node.meta.get("grapharg"), "pass_arg_as_tensor", False):
        return all(user.target == "item" for user in node.users) and bool(node.users)
    return isinstance(node.meta.get("example_value"), torch.SymInt | torch.SymFloat | torch.SymBool)


def _layouts(inputs: Sequence[Any]) -> tuple[object, ...]:
    return tuple(
        (x.shape, x.stride()) if _is_strided(x) else getattr(x, "shape", None) for x in inputs
    )


def _is_strided(x: object) -> bool:
    return isinstance(x, torch.Tensor) and x.layout == torch.strided


def _overlaps(inputs: Sequence[Any]) -> tuple[object, ...]:
    """Which inputs share memory, and where each of those starts in it."""
    sharers = defaultdict(list)
    for i, x in enumerate(inputs):
        if _is_strided(x) and not is_traceable_wrapper_subclass(x):
            sharers[x.untyped_storage()._cdata].append((i, x.storage_offset()))
    return tuple(tuple(group) for group in sharers.values() if len(group) > 1)


class _Graph:
    def __init__(self, graph: GraphModule, examples: Sequence[object], options: Options) -> None:
        self._graph = graph
        self._options = options
        self._placeholders = list(graph.graph.find_nodes(op="placeholder"))
        self._are_numbers = list(map(_is_number, self._placeholders))
        self._inputs = [
            _describe(node, x)
            for node, x in zip(self._placeholders, examples, strict=True)
            if not _is_number(node)
        ]
        self._takes_offsets = any("as_strided" in str(node.target) for node in graph.graph.nodes)
        #: Known once it has been traced.
        self._changes_inputs = False
        self._left_out = _left_out(graph)
        self._reporter = Reporter()
        self._by_signature: OrderedDict[object, Callable[..., Any]] = OrderedDict()

    def __call__(self, *arguments: Any) -> Any:
        given = list(zip(self._placeholders, arguments, self._are_numbers, strict=True))
        inputs = [x for _, x, is_number in given if not is_number]
        numbers = {
            node: x.item() if isinstance(x, torch.Tensor) else x
            for node, x, is_number in given
            if is_number
        }
        key = self._signature(numbers, inputs)
        function = self._by_signature.get(key)
        if function is None:
            function = self._specialise(numbers, inputs)
            key = self._signature(numbers, inputs)
        self._by_signature[key] = function
        self._by_signature.move_to_end(key)
        if len(self._by_signature) > LOADED_SHAPES:
            self._by_signature.popitem(last=False)
        return function(*inputs)

    def _signature(self, numbers: dict[Node, Any], inputs: list[Any]) -> object:
        """What a trace depends on, and Dynamo's guards may let vary.

        Where the inputs lie seldom matters, and each batch of a data set lies somewhere else.
        """
        overlaps = self._changes_inputs and _overlaps(inputs)
        offsets = self._takes_offsets and tuple(
            x.storage_offset() for x in inputs if _is_strided(x)
        )
        used = repr([number for node, number in numbers.items() if node.users])
        return used, _layouts(inputs), overlaps, offsets

    def _with_numbers(self, numbers: dict[Node, Any]) -> GraphModule:
        graph, copies = torch.fx.Graph(), dict(numbers)
        for node in self._graph.graph.nodes:
            if node.target == "item" and node.args[0] in numbers:
                copies[node] = copies[node.args[0]]
            elif node not in copies:
                copy = copies[node] = graph.node_copy(node, copies.__getitem__)
                # These are in terms of Dynamo's symbols.
                for name in "example_value", "unbacked_bindings":
                    copy.meta.pop(name, None)
        return GraphModule(self._graph, graph)

    def _specialise(self, numbers: dict[Node, Any], inputs: list[Any]) -> Callable[..., Any]:
        for x, (name, _) in zip(inputs, self._inputs, strict=True):
            if isinstance(x, torch.Tensor) and x.device.type != "cpu":
                raise InputError(
                    f"{name} is on {x.device}; keep the model and its inputs on the CPU"
                )
        compiler = aot_autograd(
            fw_compiler=functools.partial(self._compile_later, "forward"),
            bw_compiler=functools.partial(self._compile_later, "backward"),
            decompositions=decompositions(),
            keep_inference_input_mutations=True,
        )
        mode = FakeTensorMode(shape_env=ShapeEnv())
        examples = [
            mode.from_tensor(x, static_shapes=True) if isinstance(x, torch.Tensor) else x
            for x in inputs
        ]
        context: Any = TracingContext(mode)
        with (
            progress("tracing the model"),
            tracing(context),
            _unrolling_lstms(self._graph),
            # As in Dynamo's own tracing. Other threads can then go on calling what is compiled.
            compile_lock,
            torch.compiler._compile_session_context(),
        ):
            function = compiler(self._with_numbers(numbers), examples)
        # Our backward pass writes over nothing that was saved, so `retain_graph` is always allowed.
        context.fw_metadata.bw_donated_idxs = []
        self._changes_inputs |= any(each.mutates_data for each in context.fw_metadata.input_info)
        return function

    def _compile_later(self, name: str, graph: GraphModule, _: object) -> Callable[..., Any]:
        """The first call compiles, so that an error reaches the user as it is."""
        executable = functools.cache(lambda: self._compile(name, graph))

        def run(inputs: list[Any]) -> Any:
            return executable()(inputs)

        run._boxed_call = True  # type: ignore[attr-defined]
        return run

    def _compile(self, name: str, graph: GraphModule) -> Executable:
        def describe(node: Node) -> Input:
            origin: Any = node.meta.get("desc")
            is_own = name == "forward" and isinstance(origin, PlainAOTInput)
            return self._inputs[origin.idx] if is_own else Input(node.name)

        schedule = Schedule(
            graph, [describe(node) for node in graph.graph.find_nodes(op="placeholder")]
        )
        in_pytorch = [*schedule.fallbacks.values(), *self._left_out]
        if not self._options.allows_fallback:
            refuse(in_pytorch, 'cpu_fallback is "off"')
        executable = Executable(name, schedule, self._options)
        said = "\n".join(program.diagnostics for program in executable.programs.values())
        self._reporter.warn(said, in_pytorch)
        return executable
