"""How Python values are spelt in TTIR."""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from .estimate import Array, convert

# Arguments of an op in ops.py that only give its result type.
RESULT_TYPE_ARGUMENTS = {"arange": {"shape", "dtype"}, "constant": {"dtype"}, "typecast": {"dtype"}}
# The number of operand groups of each op that has optional operands in the middle.
SEGMENTS = {"layer_norm": 3, "rms_norm": 3, "scaled_dot_product_attention": 5}
IN_PLACE = {"fill_cache", "update_cache"}


def tensor_type(shape: Sequence[int], dtype: str) -> str:
    return f"tensor<{''.join(f'{size}x' for size in shape)}{dtype}>"


def _dense(value: Array, dtype: str) -> str:
    value = convert(value, dtype)
    if dtype == "i1":
        text = str(value.tolist()).lower()
    elif (value == value.flat[0]).all() and np.isfinite(value.flat[0]):
        text = f"{value.flat[0]:.8e}" if value.dtype.kind == "f" else str(value.flat[0])
    else:
        if dtype == "bf16":
            value = np.asarray(value.view(np.uint32) >> 16).astype(np.uint16)
        text = f'"0x{value.astype(np.float16 if dtype == "f16" else value.dtype).tobytes().hex()}"'
    return f"dense<{text}> : {tensor_type(value.shape, dtype)}"


def _f32(value: float) -> str:
    bits = np.array(value, np.float32).view(np.uint32)
    return (f"{value:.8e}" if math.isfinite(value) else f"0x{bits:08X}") + " : f32"


def _typed(suffix: str) -> Callable[[Any], str]:
    return lambda value: f"{value} : {suffix}"


def _array(element: str) -> Callable[[Any], str]:
    return lambda values: f"array<{element}{': ' * bool(values)}{', '.join(map(str, values))}>"


def _list(values: Sequence[int]) -> str:
    return f"[{', '.join(f'{value} : i32' for value in values)}]"


# By an attribute's name, or by `op.name` where ops differ.
_NAMES: list[tuple[Callable[[Any], str], str]] = [
    (_f32, "epsilon max min value"),
    (_list, "begins dim_arg ends shape slice_static.step"),
    (_typed("i32"), "batch_offset batch_norm_inference.dimension begin end groups step"),
    (_typed("i32"), "gather.dim index.dim"),
    (_typed("i64"), "arange_dimension batch_dim channel_dim height_dim width_dim"),
    (_typed("si32"), "dim dim0 dim1 dimension"),
    (_typed("si64"), "arange.end arange.step start"),
    (_array("i32"), "dilation kernel operandSegmentSizes padding scale_factor stride"),
    (_array("i64"), "batch_dims_lhs batch_dims_rhs contract_dims_lhs contract_dims_rhs"),
    (_array("i64"), "broadcast_dimensions normalized_shape permutation repeat_dimensions"),
]
_SPELLINGS = {name: spelling for spelling, names in _NAMES for name in names.split()}


def properties(op: str, operand_count: int, attributes: Mapping[str, Any]) -> str:
    """The `<{...}>` of an op, after a space, or nothing."""
    given = {k: v for k, v in attributes.items() if k not in RESULT_TYPE_ARGUMENTS.get(op, ())}
    if op in SEGMENTS:
        given["operandSegmentSizes"] = [int(i < operand_count) for i in range(SEGMENTS[op])]

    def spell(name: str, value: Any) -> str:
        if op == "constant":
            return _dense(value, attributes["dtype"])
        if isinstance(value, bool | str):
            return json.dumps(value)
        return (_SPELLINGS.get(f"{op}.{name}") or _SPELLINGS[name])(value)

    text = ", ".join(f"{name} = {spell(name, value)}" for name, value in sorted(given.items()))
    return f" <{{{text}}}>" if text else ""
