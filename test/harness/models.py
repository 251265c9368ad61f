"""The models of examples/. To write those files: `cd test && python3 -m harness.models`."""

import inspect
import math
from collections.abc import Callable, Sequence

import numpy as np

from .graph import Graph, Value, to_mlir
from .tools import ROOT

Model = Callable[[Graph], list[Value]]


def _weights(g: Graph, name: str, shape: Sequence[int], fan_in: int, dtype: str = "bf16") -> Value:
    limit = math.sqrt(3 / fan_in)
    return g.parameter(name, shape, dtype, -limit, limit)


def _project(g: Graph, x: Value, name: str, width: int) -> Value:
    weights = _weights(g, f"{name}_weight", (x.shape[-1], width), x.shape[-1], x.dtype)
    return g.matmul(x, weights, name=name)


def _dense(g: Graph, x: Value, name: str, width: int) -> Value:
    product = _project(g, x, name, width)
    return g.add(product, g.parameter(f"{name}_bias", [width], x.dtype, -1, 1))


def mnist(g: Graph) -> list[Value]:
    """A two-layer perceptron that gives each of eight 28x28 images ten class probabilities."""
    images = g.input((8, 784), "f32", 0, 1, name="images")
    hidden = g.relu(_dense(g, images, "hidden", 128))
    return [g.softmax(_dense(g, hidden, "logits", 10), dimension=1, name="probabilities")]


def convnet(g: Graph) -> list[Value]:
    """A small image classifier: a strided stem, then a depthwise-separable residual block."""

    def conv(
        x: Value, name: str, channels: int, size: int, stride: int = 1, groups: int = 1
    ) -> Value:
        shape = (channels, x.shape[3] // groups, size, size)
        weights = _weights(g, f"{name}_weight", shape, math.prod(shape[1:]))
        window = {"stride": [stride] * 2, "padding": [size // 2] * 4, "dilation": [1, 1]}
        return g.conv2d(x, weights, groups=groups, name=name, **window)

    images = g.input((2, 18, 18, 3), "bf16", name="images")
    g.comment("Stem")
    x = conv(images, "stem", 24, 3, stride=2)
    ranges = {"scale": (0.5, 2), "offset": (-1, 1), "mean": (-1, 1), "variance": (0.25, 2)}
    statistics = [g.parameter(name, [24], "bf16", *limits) for name, limits in ranges.items()]
    x = g.relu(g.batch_norm_inference(x, *statistics, dimension=3, epsilon=1e-5))
    window = {"kernel": [3, 3], "stride": [2, 2], "padding": [1] * 4, "dilation": [1, 1]}
    x = g.max_pool2d(x, ceil_mode=False, name="pooled", **window)

    g.comment("Residual block")
    branch = conv(g.silu(conv(x, "depthwise", 24, 3, groups=24)), "pointwise", 24, 1)
    features = g.add(x, branch, name="features")

    g.comment("Classifier")
    summary = g.mean(features, dim_arg=[1, 2], keep_dim=False)
    return [_dense(g, summary, "logits", 10), features]


def transformer_block(g: Graph) -> list[Value]:
    """A Llama-style decoder block that takes one token for each of two users.

    It returns the new hidden state, and its key and value caches, which hold 40 positions.
    """
    users, heads, depth, positions = 2, 4, 16, 40
    width = heads * depth
    x = g.input((users, width), "bf16", name="hidden")
    position = g.given([35], "i32", name="position")

    def norm(x: Value, name: str) -> Value:
        weight = g.parameter(f"{name}_weight", [width], "bf16", 0.5, 1.5)
        return g.rms_norm(x, weight, normalized_shape=[width], epsilon=1e-5, name=name)

    def split_heads(x: Value, name: str) -> Value:
        return g.reshape(_project(g, x, name, width), shape=[users, heads, 1, depth])

    g.comment("The angles of the rotary embedding")
    frequencies = g.constant(value=np.tile(0.7 ** np.arange(depth // 2), 2), dtype="f32")
    angles = g.multiply(g.typecast(position, dtype="f32"), frequencies, name="angles")
    cos = g.typecast(g.cos(angles), dtype="bf16", name="cos")
    sin = g.typecast(g.sin(angles), dtype="bf16", name="sin")

    def rotate(x: Value) -> Value:
        low, high = (
            g.index(x, dim=3, begin=b, end=b + depth // 2, step=1) for b in (0, depth // 2)
        )
        turned = g.concat(g.neg(high), low, dim=3)
        return g.add(g.multiply(x, cos), g.multiply(turned, sin))

    def remember(x: Value, name: str) -> Value:
        cache = g.input((users, heads, positions, depth), "bf16", name=name)
        token = g.permute(x, permutation=[2, 1, 0, 3])
        return g.update_cache(cache, token, position, batch_offset=0)

    g.comment("Queries, keys and values")
    normed = norm(x, "attention_norm")
    query = rotate(split_heads(normed, "query"))
    keys = remember(rotate(split_heads(normed, "key")), "key_cache")
    values = remember(split_heads(normed, "value"), "value_cache")

    g.comment("Attention to every position up to this one")
    products = g.matmul(query, keys, transpose_b=True)
    scores = g.multiply(products, g.constant(value=depth**-0.5, dtype="bf16"), name="scores")
    steps = g.arange(
        start=0, end=positions, step=1, arange_dimension=0, shape=[positions], dtype="i32"
    )
    masked = g.where(g.le(steps, position), scores, g.constant(value=-np.inf, dtype="bf16"))
    mixed = g.reshape(g.matmul(g.softmax(masked, dimension=3), values), shape=[users, width])
    x = g.add(x, _project(g, mixed, "attention", width))

    g.comment("Gated feed-forward network")
    normed = norm(x, "mlp_norm")
    gated = g.multiply(g.silu(_project(g, normed, "gate", 96)), _project(g, normed, "up", 96))
    return [g.add(x, _project(g, gated, "down", width), name="output"), keys, values]


MODELS: dict[str, Model] = {model.__name__: model for model in (mnist, convnet, transformer_block)}


def example_text(name: str) -> str:
    summary = inspect.getdoc(MODELS[name]) or ""
    lines = [*summary.splitlines(), "", "Generated from test/harness/models.py."]
    header = "".join(f"// {line}".rstrip() + "\n" for line in lines)
    return header + "\n" + to_mlir(*MODELS[name](Graph()), function=name)


if __name__ == "__main__":
    for name in MODELS:
        (ROOT / f"examples/{name}.mlir").write_text(example_text(name))
