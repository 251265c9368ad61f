"""The scripts of --ttnn-to-python, under the vendor's ttnn package on ttsim."""

import numpy as np
import pytest

from harness import models
from harness.graph import Graph, to_mlir
from harness.runner import inputs_of
from harness.tools import ROOT, call


def to_python(mlir):
    lowered = call("ttmlir-opt", "--ttir-to-ttnn-backend-pipeline", stdin=mlir).stdout
    return call("ttmlir-translate", "--ttnn-to-python", stdin=lowered).stdout


def check(folder, results, tolerance):
    """The vendor's functions are coarse, so errors count against a result's largest value."""
    script = folder / "model.py"
    script.write_text(to_python(to_mlir(*results)))
    for index, array in enumerate(inputs_of(*results)):
        np.save(folder / f"input_{index}.npy", array)
    folders = ["--input-dir", folder, "--output-dir", folder]
    call(ROOT / "scripts/run-ttnn", script, *folders, cwd=folder)
    errors = []
    for index, result in enumerate(results):
        got, wanted = np.load(folder / f"output_{index}.npy"), result.estimate.exact
        assert got.shape == wanted.shape
        errors.append((result.op, np.abs(got * 1.0 - wanted).max() / np.abs(wanted).max()))
    print(*(f"{op}: {error:.2g}" for op, error in errors), sep="\n")
    assert not [(op, error) for op, error in errors if not error <= tolerance]


def attention(g):
    x = g.input((32, 64), "bf16", -1, 1, name="tokens")
    q, k, v = (g.matmul(x, g.input((64, 64), "bf16", -0.3, 0.3, name=n)) for n in "qkv")
    scale = g.constant(value=np.full((32, 32), 0.125), dtype="bf16")
    weights = g.softmax(g.multiply(g.matmul(q, k, transpose_b=True), scale), dimension=1)
    return [g.add(g.tanh(g.matmul(weights, v), tags=["should_hoist"]), x)]


def unary(g):
    x, positive = g.input((33, 40), "bf16"), g.input((33, 40), "bf16", 0.5, 4)
    return [
        *(g.apply(op, x) for op in ("abs", "exp", "floor", "gelu", "neg", "relu", "sin", "silu")),
        *(g.apply(op, positive) for op in ("log", "reciprocal", "rsqrt", "sqrt")),
        g.clamp_scalar(x, min=-1.0, max=0.5),
        g.typecast(x, dtype="f32"),
    ]


def binary(g):
    x, y = g.input((33, 40), "bf16"), g.input((40,), "bf16", 0.5, 4)
    ramp = g.arange(start=0, end=40, step=1, arange_dimension=1, shape=(33, 40), dtype="f32")
    return [
        *(g.apply(op, x, y) for op in ("div", "maximum", "multiply", "subtract")),
        g.pow(y, x),
        g.gt(x, y),
        g.add(ramp, g.constant(value=g.rng.uniform(-40, 40, (33, 40)), dtype="f32")),
    ]


def movement(g):
    x = g.input((2, 33, 40), "bf16")
    return [
        g.reshape(x, shape=[66, 40]),
        g.permute(x, permutation=[1, 0, 2]),
        g.transpose(x, dim0=1, dim1=2),
        g.repeat(x, repeat_dimensions=[2, 1, 1]),
        g.slice_static(x, begins=[1, 2, 0], ends=[2, 30, 32], step=[1, 1, 1]),
        g.concat(x, g.input((1, 33, 40), "bf16"), dim=0),
        g.embedding(g.input((2, 32), "ui32", 0, 50), g.input((50, 64), "bf16")),
    ]


def layers(g):
    x, w, b = (g.input(shape, "bf16") for shape in ((32, 64), (64, 64), (64,)))
    norm = {"normalized_shape": [64], "epsilon": 1e-5}
    return [
        *(g.apply(op, x, dim_arg=[1], keep_dim=False) for op in ("max", "mean", "min", "sum")),
        g.linear(x, w, b, transpose_b=True),
        g.layer_norm(x, b, b, **norm),
        g.rms_norm(x, b, **norm),
    ]


def convolution(g):
    x, weight, bias = (g.input(s, "bf16") for s in ((1, 9, 8, 32), (32, 32, 3, 3), (1, 1, 1, 32)))
    window = {"stride": [2, 1], "padding": [1, 0, 0, 1], "dilation": [1, 1]}
    return [g.conv2d(x, weight, bias, groups=1, **window)]


def pooling(g):
    x = g.input((1, 8, 8, 32), "bf16")
    window = {"kernel": [3, 3], "stride": [2, 2], "padding": [1, 1, 1, 1], "dilation": [1, 1]}
    return [
        g.pad(x, padding=[0, 0, 1, 2, 0, 3, 0, 0], value=1.5),
        g.max_pool2d(x, ceil_mode=False, **window),
    ]


@pytest.mark.ttsim
@pytest.mark.parametrize("model", [models.mnist, attention])
def test_model_agrees_with_numpy(model, tmp_path):
    check(tmp_path, model(Graph()), 0.05)


@pytest.mark.ttsim
@pytest.mark.slow
@pytest.mark.parametrize(
    ("ops", "tolerance"),
    [
        (unary, 0.05),
        (binary, 0.1),
        (movement, 0),
        (layers, 0.05),
        (convolution, 0.05),
        (pooling, 0),
    ],
)
def test_ops_mean_what_the_library_means(ops, tolerance, tmp_path):
    check(tmp_path, ops(Graph()), tolerance)


def test_any_name_becomes_valid_python():
    names = ["lambda", "device", "cast", "0.weight", "a.b", "a_b", "v0"]
    arguments = ", ".join(
        f'%a{i}: tensor<4xf32> {{ttir.name = "{n}"}}' for i, n in enumerate(names)
    )
    script = to_python(f"""func.func @"import \\22"({arguments}) -> tensor<4xf32> {{
        %0 = ttir.add %a4, %a5 : tensor<4xf32>
        return %0 : tensor<4xf32>
    }}""")
    module = compile(script, "model.py", "exec")
    (program,) = (c for c in module.co_consts if getattr(c, "co_name", "") == "import__")
    assert program.co_varnames[: program.co_argcount] == (
        ("device", "lambda_1", "device_1", "cast_1", "x0_weight", "a_b", "a_b_1", "v0")
    )
