"""Where a node comes from, in the words of the user's own code."""

import os
import re
from collections.abc import Iterable

import torch
from torch.fx import Node

from .._remarks import Location

_OUR_FOLDER, _TORCH_FOLDER = (os.path.dirname(file) + os.sep for file in (__file__, torch.__file__))
# The parts of Dynamo's expression for an object that no user would write. It calls the model
# `self`, or `fn` if it is one of PyTorch's own; and an export wraps it as `_exported`.
_PLUMBING = (
    r"(?<![\w.'])[LG]\[('(self|fn)')?|getattr\("
    r"|\b(__self__|_modules|_parameters|_buffers|_exported)\b"
)


def path_of(expression: str) -> str:
    """From `L['self']._modules['h'][0].attn` to `h.0.attn`."""
    return ".".join(re.findall(r"[\w-]+", re.sub(_PLUMBING, "", expression)))


def innermost(frames: Iterable[tuple[str, int]]) -> tuple[str, int]:
    """The file and line that called PyTorch, unless all the frames are its own."""
    places = [place for place in frames if not place[0].startswith(_OUR_FOLDER)] or [("", 0)]
    return ([place for place in places if not place[0].startswith(_TORCH_FOLDER)] or places)[-1]


def locate(node: Node) -> Location:
    modules = node.meta.get("nn_module_stack") or node.meta.get("fwd_nn_module_stack") or {}
    path, kind = [("", None), *modules.values()][-1]
    trace = re.findall(r'^ *File "(.*)", line (\d+)', node.meta.get("stack_trace") or "", re.M)
    frames = [(file, int(line)) for file, line in trace]
    # Dynamo notes no frames in PyTorch's own modules.
    if code := getattr(getattr(kind, "forward", None), "__code__", None):
        frames = frames or [(code.co_filename, code.co_firstlineno)]
    return Location(path_of(path), *innermost(frames))
