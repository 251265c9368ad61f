"""Rewrites the ops that have no rule as ops that do, while PyTorch traces."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch._decomp import core_aten_decompositions, decomposition_table

from ._lowering import memory_order
from ._rules import RULES, aten, overloads
from ._rules.windows import per_axis
from ._ttir import inverse

Tensor = torch.Tensor
Ints = Sequence[int]

# PyTorch has these too, though its table for core ATen leaves them out.
_MORE = """_batch_norm_with_update_functional _native_batch_norm_legit addmv as_strided_copy col2im
    dist embedding_dense_backward grid_sampler_2d linalg_vector_norm
    max_pool2d_with_indices_backward max_pool3d_with_indices narrow_copy native_batch_norm
    permute_copy reflection_pad1d reflection_pad2d reflection_pad3d replication_pad1d
    replication_pad2d replication_pad3d unbind_copy.int upsample_bicubic2d upsample_bilinear2d
    upsample_trilinear3d view_copy"""


def _dropout(x: Tensor, probability: float, training: bool | None) -> tuple[Tensor, Tensor]:
    """Only the mask is left to PyTorch, which draws the numbers that eager mode would."""
    if training is False:
        return x.clone(), torch.ones_like(x, dtype=torch.bool)
    kept = 1 - probability
    # Eager mode draws them in the order of memory.
    order = memory_order(torch.empty_like(x))
    mask = aten.bernoulli.p(x.new_empty(x.permute(order).shape), kept).permute(inverse(order))
    return x * (mask / kept if kept else mask), mask.bool()


def _add_products(x: Tensor, a: Tensor, b: Tensor, beta: float = 1, alpha: float = 1) -> Tensor:
    return torch.addmm(x, a.transpose(0, 1).flatten(1), b.flatten(0, 1), beta=beta, alpha=alpha)


def _unpool(gradient: Tensor, x: Tensor, places: Tensor, rank: int) -> Tensor:
    """Gives each maximum's gradient to the place that it came from."""
    zeros = torch.zeros_like(x).flatten(-rank)
    return zeros.scatter_add(-1, places.flatten(-rank), gradient.flatten(-rank)).view(x.shape)


def _convolution_backward(
    gradient: Tensor,
    x: Tensor,
    weight: Tensor,
    _bias_shape: Ints | None,
    stride: Ints,
    padding: Ints,
    dilation: Ints,
    transposed: bool,
    _output_padding: Ints,
    groups: int,
    wanted: Sequence[bool],
) -> list[Tensor | None]:
    rank = x.dim() - 2
    stride, padding, dilation = (per_axis(each, rank) for each in (stride, padding, dilation))
    zeros = [0] * rank

    def crop(y: Tensor, shape: Ints) -> Tensor:
        return y[tuple(map(slice, shape))].contiguous()

    def of_input() -> Tensor:
        # The last few inputs may be in no window, and this makes room for the most there can be.
        spare = zeros if transposed else [step - 1 for step in stride]
        window = stride, padding, dilation, not transposed, spare, groups
        return crop(aten.convolution(gradient, weight, None, *window), x.shape)

    def of_weight() -> Tensor:
        # A convolution in which the samples are the channels, and the gradient is the weight.
        image, taps = (gradient, x) if transposed else (x, gradient)
        image = image.unflatten(1, (groups, -1)).transpose(0, 2).flatten(1, 2)
        window = dilation, padding, stride, False, zeros, groups
        return crop(
            aten.convolution(image, taps.transpose(0, 1), None, *window).transpose(0, 1),
            weight.shape,
        )

    def of_bias() -> Tensor:
        return gradient.sum([0, *range(2, x.dim())])

    parts = of_input, of_weight, of_bias
    return [part() if is_wanted else None for part, is_wanted in zip(parts, wanted, strict=True)]


def _attention_backward(
    gradient: Tensor,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    result: Tensor,
    log_totals: Tensor,
    _dropout: float,
    is_causal: bool,
    *,
    attn_mask: Tensor | None = None,
    scale: float | None = None,
) -> tuple[Tensor, ...]:
    dtype, sharers = query.dtype, query.shape[1] // key.shape[1]
    scale = query.shape[-1] ** -0.5 if scale is None else scale
    gradient, query, key, value, result = (
        x.to(log_totals.dtype) for x in (gradient, query, key, value, result)
    )
    key, value = (x.repeat_interleave(sharers, 1) for x in (key, value))
    logits = query @ key.mT * scale
    logits = logits if attn_mask is None else logits + attn_mask
    if is_causal:
        logits = logits.masked_fill(
            torch.ones(logits.shape[2:], dtype=torch.bool).triu(1), -math.inf
        )
    weights = (logits - log_totals[..., None]).exp()
    of_logits = weights * (gradient @ value.mT - (gradient * result).sum(-1, keepdim=True)) * scale
    shared = (
        x.unflatten(1, (-1, sharers)).sum(2) for x in (of_logits.mT @ query, weights.mT @ gradient)
    )
    return tuple(x.to(dtype) for x in (of_logits @ key, *shared))


@functools.cache
def decompositions() -> dict[Any, Callable[..., Any]]:
    table = dict(core_aten_decompositions())
    table |= {op: decomposition_table[op] for op in overloads(_MORE)}
    table |= {
        aten._scaled_dot_product_flash_attention_for_cpu_backward.default: _attention_backward,
        aten.adaptive_max_pool2d_backward.default: functools.partial(_unpool, rank=2),
        aten.adaptive_max_pool3d_backward.default: functools.partial(_unpool, rank=3),
        aten.addbmm.default: _add_products,
        aten.convolution_backward.default: _convolution_backward,
        aten.max_pool3d_with_indices_backward.default: lambda gradient, x, *rest: _unpool(
            gradient, x, rest[-1], 3
        ),
        aten.native_dropout.default: _dropout,
    }
    return {op: function for op, function in table.items() if op not in RULES}
