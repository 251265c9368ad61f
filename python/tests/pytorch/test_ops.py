"""The entries of OpInfo whose rules are the most intricate. frameworks.opinfo runs them all."""

import pytest
import torch
from torch.testing import assert_close

from frameworks.opinfo import score

FORWARD = """__getitem__ argmin as_strided bucketize cumsum diagonal_scatter div.floor_rounding
    index_put linspace masked_scatter nn.functional.adaptive_max_pool2d scatter_reduce.mean
    slice_scatter topk unfold var"""
BACKWARD = """avg_pool2d batch_norm conv2d conv_transpose1d group_norm max_pool1d"""


@pytest.mark.parametrize("name", FORWARD.split())
def test_forward(name):
    result = score(name, "float32", 3, {})
    assert result.outcome == "device", result


@pytest.mark.parametrize("name", BACKWARD.split())
def test_backward(name):
    result = score(f"nn.functional.{name}", "float32", 2, {}, backward=True)
    assert result.outcome == "device", result


@pytest.mark.parametrize("case", ["causal", "masked"])
def test_attention_with_shared_heads(case, on_device):
    query, key, value = (
        torch.randn(2, heads, tokens, 8, requires_grad=True)
        for heads, tokens in [(4, 5), (2, 7), (2, 7)]
    )
    mask = torch.rand(5, 7) < 0.7
    mask[2] = False
    settings = {"is_causal": True} if case == "causal" else {"attn_mask": mask}

    def attend(*operands):
        return torch.nn.functional.scaled_dot_product_attention(
            *operands, enable_gqa=True, **settings
        )

    def with_gradients(function):
        result = function(query, key, value)
        return result, torch.autograd.grad(result.square().sum(), (query, key, value))

    assert_close(with_gradients(on_device(attend)), with_gradients(attend), rtol=1e-4, atol=1e-5)


def test_special_values(on_device):
    def function(x):
        y = x[:, None]
        unary = x.sign(), x.log2(), x.sinh(), x.cosh(), x.acosh(), x.atanh(), x.signbit(), x.isinf()
        return *unary, x.fmod(y), x // y, x.copysign(y), x.hypot(y), x.fmax(y)

    sizes = torch.tensor([0, 1e-20, 0.1, 1, 3, 2**13, 88, 1e30, torch.inf])
    x = torch.cat([sizes, -sizes, torch.tensor([torch.nan])])
    actual = on_device(function)(x)
    expected = [y if y.dtype == torch.bool else y.float() for y in function(x.double())]
    assert_close(list(actual), expected, rtol=1e-5, atol=0, equal_nan=True)
    powers = torch.arange(-100.0, 100)
    assert torch.equal(on_device(lambda x: x.log2())(2**powers), powers)
