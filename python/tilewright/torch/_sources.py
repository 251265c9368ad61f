"""Where a node comes from, in the words of the user's own code."""

import os
import re
from collections.abc import Iterable

import torch
from torch.fx import Node

from ._ttir import Location

_OUR_FOLDER, _TORCH_FOLDER = (os.path.dirname(file) + os.sep for file in (__file__, torch.__file__))
# The parts of Dynamo's expression for an object that no user would write.
_PLUMBING = {"L", "G", "self", "__self__", "getattr", "_modules", "_parameters", "_buffers"}


def path_of(expression: str) -> str:
    """From `L['self']._modules['h'][0].attn` to `h.0.attn`."""
    # Dynamo calls one of PyTorch's own modules from a wrapper, by this name.
    expression = expression.replace("L['fn']", "")
    return ".".join(word for word in re.findall(r"\w+", expression) if word not in _PLUMBING)


def innermost(frames: Iterable[tuple[str, int]]) -> tuple[str, int]:
    """The file and line that called PyTorch, unless all the frames are its own."""
    places = [place for place in frames if not place[0].startswith(_OUR_FOLDER)] or [("", 0)]
    return ([place for place in places if not place[0].startswith(_TORCH_FOLDER)] or places)[-1]


def locate(node: Node) -> Location:
    modules = node.meta.get("nn_module_stack") or node.meta.get("fwd_nn_module_stack") or {}
    paths = [path for path, _ in modules.values()] or [""]
    frames = re.findall(r'^ *File "(.*)", line (\d+)', node.meta.get("stack_trace") or "", re.M)
    return Location(path_of(paths[-1]), *innermost((file, int(line)) for file, line in frames))
