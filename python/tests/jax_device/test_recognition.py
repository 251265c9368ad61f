"""What JAX spells out becomes the TTIR op that PyTorch's front end writes, and stays right."""

import re

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import pytest

from harness.tools import call

RNG = np.random.default_rng(0)
ATTENTION = "scaled_dot_product_attention"
WHOLE = {"gelu", "layer_norm", "rms_norm", "sigmoid", "silu", "softmax", ATTENTION}


def floats(*shape):
    return RNG.uniform(-2, 2, shape).astype(np.float32)


def norm(module):
    def apply(x):
        parameters = jax.eval_shape(module.init, jax.random.key(0), x)
        return module.apply(jax.tree.map(lambda _: x[0, 0], parameters), x)

    return apply


def by_hand(q, k, v, mask, fill):
    logits = jnp.where(mask, q @ k.swapaxes(-1, -2) / 3, fill)
    return jax.nn.softmax(logits) @ v


X = floats(3, 5, 5)
Q, K, V = floats(2, 6, 4, 8), floats(2, 6, 2, 8), floats(2, 6, 2, 8)
# One query sees no key.
MASK = np.arange(6)[:, None] * (RNG.random((2, 1, 6, 6)) < 0.7) > 0
HEADS_FIRST = floats(2, 3, 6, 8), floats(2, 3, 6, 8), floats(2, 3, 6, 5), MASK
attend = jax.nn.dot_product_attention
CASES = {
    "softmax": ({"softmax"}, jax.nn.softmax, X),
    "softmax_of_columns": ({"softmax"}, lambda x: jax.nn.softmax(x, 1), X),
    "layer_norm": ({"layer_norm"}, norm(nn.LayerNorm()), X),
    "two_pass_norm": ({"layer_norm"}, norm(nn.LayerNorm(use_fast_variance=False)), X),
    "rms_norm": ({"rms_norm"}, norm(nn.RMSNorm(epsilon=0.5)), X),
    "gelu": ({"gelu"}, jax.nn.gelu, X),
    "exact_gelu": ({"gelu"}, lambda x: jax.nn.gelu(x, approximate=False), X),
    "silu": ({"silu"}, jax.nn.silu, X),
    "sigmoid": ({"sigmoid"}, jax.nn.sigmoid, X),
    "grouped": ({ATTENTION}, attend, Q, K, V),
    "causal": ({ATTENTION}, lambda *x: attend(*x, is_causal=True), Q, K, V),
    "one_query": ({ATTENTION}, attend, Q[:1, :1], K[:1], V[:1]),
    "masked": ({ATTENTION}, lambda *x: attend(*x[:3], mask=x[3]), Q, K, V, MASK),
    "biased": ({ATTENTION}, attend, Q, K, V, np.where(MASK, floats(2, 4, 6, 6), -np.inf)),
    "flax": ({ATTENTION}, lambda *x: nn.dot_product_attention(*x[:3], mask=x[3]), K, V, K, MASK),
    "by_hand": ({ATTENTION}, lambda *x: by_hand(*x, -np.inf), *HEADS_FIRST),
    # These only look like one.
    "weak_mask": ({"softmax"}, lambda *x: by_hand(*x, -3.0), *HEADS_FIRST),
    "crossed_axes": (
        set(),
        lambda x: (e := jnp.exp(x - x.max(2, keepdims=True))) / e.sum(2)[:, None],
        X,
    ),
    # A coarser rounding than the result's is meant.
    "rounded_scores": (
        {"softmax"},
        lambda x: jax.nn.softmax((x @ x.mT).astype(jnp.bfloat16).astype(x.dtype)) @ x,
        np.round(X * 8) / 16 + 8,
    ),
    "other_mean": (set(), lambda x: x * jax.lax.rsqrt((x * x).sum(2, keepdims=True) / 4 + 1), X),
}


@pytest.mark.parametrize("name", CASES)
def test_it_is_recognised(same_as_cpu, device, name):
    expected, function, *args = CASES[name]
    text = jax.jit(function).trace(*args).lower(lowering_platforms=("tilewright",)).as_text()
    ttir = call("ttmlir-opt", "--stablehlo-to-ttir-pipeline", stdin=text).stdout
    assert set(re.findall(r"= ttir\.(\w+)", ttir)) & WHOLE == expected
    assert ("is_causal = true" in ttir) == (name == "causal")
    same_as_cpu(jax.jit(function), *args, rtol=1e-5, atol=1e-5)


def test_softmax_has_the_kernels_of_ttirs_own(tmp_path):
    def kernels(text):
        lowered = call("ttmlir-opt", "--ttir-to-ttmetal-pipeline", stdin=text).stdout
        cpp = call("ttmlir-translate", "--ttkernel-to-cpp", stdin=lowered).stdout
        return re.sub(r"//.*", "", cpp)

    t = "tensor<64x96xbf16>"
    own = f"""func.func @main(%x: {t}) -> {t} {{
        %y = ttir.softmax %x {{dimension = 1}} : {t}
        return %y : {t}
    }}"""
    spelt = jax.jit(jax.nn.softmax).lower(jnp.zeros((64, 96), jnp.bfloat16)).as_text()
    assert kernels(spelt) == kernels(own)
