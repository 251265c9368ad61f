"""Scores the PyTorch back end on PyTorch's own database of ops, OpInfo.

An entry is fair if its samples are deterministic, dense and real, with shapes that do not depend on
the data. It is core if PyTorch's own table also takes it to core ATen. It passes if its samples
are right, with no op left to PyTorch.
"""

import argparse
import json
import logging
import multiprocessing
import re
import sys
import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any, NamedTuple

import tilewright
import torch
from torch._decomp import core_aten_decompositions
from torch.fx.experimental.proxy_tensor import make_fx
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils._pytree import tree_flatten, tree_leaves, tree_map_only, tree_unflatten

ENTRIES: dict[str, Any] = {entry.full_name: entry for entry in op_db}
CORE = dict(core_aten_decompositions())
# The elements of these are whatever the memory held.
UNDEFINED = re.compile(r"(new_)?empty.*|resize(_as)?_")


class Score(NamedTuple):
    entry: str
    dtype: str
    is_core: bool
    #: One of device, cpu, refused, wrong and crashed.
    outcome: str
    detail: str = ""


def settled_topk(x: torch.Tensor, k: int, dim: int = -1, *flags: bool) -> list[torch.Tensor]:
    """PyTorch does not say which of equal elements it picks, so an index counts by its element."""
    values, indices = torch.topk(x, k, dim, *flags)
    return [values, x.gather(dim, indices)]


def bind(entry: Any, samples: Sequence[Any]) -> tuple[Callable[..., Any], list[torch.Tensor]]:
    """One function of all the samples' tensors, so that their kernels compile together."""
    leaves, shape = tree_flatten([(each.input, each.args, each.kwargs) for each in samples])
    places = [i for i, leaf in enumerate(leaves) if isinstance(leaf, torch.Tensor)]
    others = [None if i in places else leaf for i, leaf in enumerate(leaves)]
    op = settled_topk if entry.name == "topk" else entry.get_op()

    def function(*tensors: torch.Tensor) -> list[Any]:
        given = list(others)
        for place, tensor in zip(places, tensors, strict=True):
            given[place] = tensor
        return [op(x, *args, **kwargs) for x, args, kwargs in tree_unflatten(given, shape)]

    return function, [leaves[place] for place in places]


def copies(tensors: list[torch.Tensor]) -> list[torch.Tensor]:
    """Some ops change their inputs. A copy keeps the strides and the memory around it."""

    def copy(x: torch.Tensor) -> torch.Tensor:
        layout = x.storage_offset(), x.shape, x.stride()
        return x.detach().new_empty(0).set_(x.untyped_storage().clone(), *layout)

    return [copy(x).requires_grad_(x.requires_grad) for x in tensors]


def observe(function: Callable[..., Any], tensors: list[torch.Tensor]) -> list[Any]:
    """The results, the inputs as they are afterwards, and any gradients."""
    results = tree_leaves(function(*tensors))
    ends, starts = (
        [x for x in part if getattr(x, "requires_grad", False)] for part in (results, tensors)
    )
    weights = [torch.arange(x.numel()).view(x.shape).remainder(5).to(x.dtype) - 1 for x in ends]
    gradients = torch.autograd.grad(ends, starts, weights, materialize_grads=True) if ends else ()
    return [*results, *tensors, *gradients]


def is_core(function: Callable[..., Any], tensors: list[torch.Tensor]) -> bool | None:
    """None if the entry is not fair. Nothing of ours takes part in this."""
    functional = torch.func.functionalize(function, remove="mutations")
    try:
        graph = make_fx(functional, CORE, "fake")(*copies(tensors)).graph
    except Exception:
        return None
    nodes = [node for node in graph.nodes if isinstance(node.target, torch._ops.OpOverload)]
    for node in nodes:
        if torch.Tag.nondeterministic_seeded in node.target.tags:
            return None
        for x in tree_leaves(node.meta.get("val")):
            if x is not None and not (
                isinstance(x, torch.Tensor)
                and x.layout == torch.strided
                and not x.is_complex()
                and all(isinstance(length, int) for length in x.shape)
            ):
                return None
    return all(torch.Tag.core in node.target.tags for node in nodes)


def mismatch(actual: Any, eager: Any, fine: Any) -> str | None:
    """A 16-bit result may agree with eager mode's, or with the `fine` one that f32 gives."""
    if not isinstance(eager, torch.Tensor):
        return None if actual == eager else f"{actual} is not {eager}"
    if (actual.shape, actual.dtype) != (eager.shape, eager.dtype):
        return f"{actual.dtype} {list(actual.shape)} is not {eager.dtype} {list(eager.shape)}"
    if not eager.is_floating_point():
        right = actual == eager
    elif eager.dtype.itemsize > 2:
        right = torch.isclose(actual, eager, rtol=1e-4, atol=1e-4, equal_nan=True)
    else:
        scale = eager.float().nan_to_num(0, 0, 0).abs().max().item() if eager.numel() else 0
        eps = torch.finfo(eager.dtype).eps
        right = torch.zeros_like(eager, dtype=torch.bool)
        for reference in eager, fine:
            right |= torch.isclose(
                actual.float(), reference.float(), 2 * eps, scale * eps / 2, True
            )
    if right.all():
        return None
    return (
        f"{(~right).sum()} of {right.numel()} differ: {actual[~right][0]} is not {eager[~right][0]}"
    )


def score(
    name: str, type_name: str, count: int, options: dict[str, Any], backward: bool = False
) -> Score | None:
    entry, dtype = ENTRIES[name], getattr(torch, type_name)
    supported = entry.supported_backward_dtypes if backward else entry.supported_dtypes
    if dtype not in supported("cpu") or UNDEFINED.fullmatch(name):
        return None
    torch.manual_seed(0)
    every = list(entry.sample_inputs("cpu", dtype, requires_grad=backward))
    # They are evenly spread, and end with the last, since the first tend to be the simplest.
    samples = every[::-1][:: -(-len(every) // count)] if every else []
    function, tensors = bind(entry, samples)
    if not samples or any(x.layout != torch.strided or x.is_complex() for x in tensors):
        return None
    core = is_core(function, tensors)
    if core is None:
        return None
    fine = eager = observe(function, copies(tensors))
    if dtype.itemsize == 2 and dtype.is_floating_point:
        wide = tree_map_only(
            torch.Tensor, lambda x: x.float() if x.dtype == dtype else x, copies(tensors)
        )
        try:
            fine = observe(function, wide)
        except RuntimeError:
            fine = eager
    torch.compiler.reset()
    compiled = torch.compile(
        function, backend="tilewright", options=options, fullgraph=True, dynamic=False
    )
    with warnings.catch_warnings(record=True) as said, tilewright.record() as record:
        warnings.simplefilter("always")
        try:
            actual = observe(compiled, copies(tensors))
        except Exception as error:
            is_named = isinstance(error, tilewright.CompileError | torch._dynamo.exc.Unsupported)
            return Score(
                name, type_name, core, "refused" if is_named else "crashed", repr(error)[:500]
            )
    if problems := list(filter(None, map(mismatch, actual, eager, fine))):
        return Score(name, type_name, core, "wrong", problems[0])
    told = "\n".join(str(warning.message) for warning in said)
    if left := re.findall(r"(\S+) at .*, runs in PyTorch: (.*)", told):
        return Score(name, type_name, core, "refused", ": ".join(left[0]))
    on_cpu = sorted({op for run in record.runs for op in run.cpu_ops})
    return Score(name, type_name, core, "cpu" if on_cpu else "device", " ".join(on_cpu))


def _work(job: tuple[str, str, int, dict[str, Any], bool]) -> Score | None:
    torch.set_num_threads(1)
    logging.disable(logging.CRITICAL)
    warnings.simplefilter("ignore")
    return score(*job)


def summarise(scores: list[Score]) -> str:
    rows = [
        "| Type | Kind | Entries | Pass | With no CPU op | Refused | Wrong | Crashed |",
        "|---|---|" + "--:|" * 6,
    ]
    for dtype in dict.fromkeys(each.dtype for each in scores):
        for label, core in ("core ATen", True), ("other", False):
            n = Counter(
                each.outcome for each in scores if (each.dtype, each.is_core) == (dtype, core)
            )
            if passed := n["device"] + n["cpu"]:
                shares = (passed, n.total()), (n["device"], passed)
                cells = [f"{part} ({part / whole:.1%})" for part, whole in shares]
                cells += [str(n[outcome]) for outcome in ("refused", "wrong", "crashed")]
                rows.append(f"| {dtype} | {label} | {n.total()} | {' | '.join(cells)} |")
    return "\n".join(rows)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="patterns of entries' names; by default all")
    parser.add_argument("--dtypes", nargs="+", default=["float32", "bfloat16", "int64"])
    parser.add_argument("--samples", type=int, default=5, help="of each entry, at most")
    parser.add_argument("--options", type=json.loads, default={}, help="the back end's, in JSON")
    parser.add_argument("--backward", action="store_true", help="compare gradients too")
    args = parser.parse_args()
    names = [name for name in ENTRIES if re.fullmatch("|".join(args.names or [".*"]), name)]
    options = {"threads": 1, **args.options}
    jobs = [
        (name, dtype, args.samples, options, args.backward)
        for dtype in args.dtypes
        for name in names
    ]
    scores = []
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        for each in filter(None, pool.map(_work, jobs)):
            scores.append(each)
            if each.outcome != "device":
                print(
                    each.outcome,
                    each.entry,
                    each.dtype,
                    "core" * each.is_core,
                    each.detail,
                    flush=True,
                )
    print(summarise(scores))
    return not scores or any(each.outcome in ("wrong", "crashed") for each in scores)


if __name__ == "__main__":
    sys.exit(main())
