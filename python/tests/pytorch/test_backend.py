"""Shapes, types, fallbacks and errors."""

import os
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
import tilewright
import torch
from torch import nn
from torch.testing import assert_close
from torch.utils.checkpoint import checkpoint

from harness.tools import BIN, call

FLOATS = [torch.float32, torch.bfloat16, torch.float16]
INTEGERS = [torch.int8, torch.uint8, torch.int16, torch.int32, torch.int64]


@pytest.mark.parametrize("dynamic", [None, False, True])
def test_no_count_of_shapes_ends_in_eager_mode(dynamic):
    def function(x, scale):
        return x.sum(0) * scale / len(x)

    compiled = torch.compile(function, backend="tilewright", dynamic=dynamic)
    with tilewright.record() as record:
        for rows in range(1, 12):
            x = torch.randn(rows, 4)
            assert_close(compiled(x, rows / 2), function(x, rows / 2))
    assert len(record.runs) == 11


def test_batches_of_one_tensor_share_a_program(on_device, monkeypatch):
    data, compiled = torch.randn(40), on_device(lambda x, y: (x * y, len(x) * 2), dynamic=True)
    compiled(data[1:5], data[2:6])
    monkeypatch.setattr(tilewright._native, "compile_cached", None)
    product, count = compiled(data[10:14], data[20:24])
    assert torch.equal(product, data[10:14] * data[20:24]) and count == 8


@pytest.mark.parametrize("mode", [torch.inference_mode, lambda: torch.autocast("cpu")])
def test_modes(mode, on_device):
    model, x = nn.Sequential(nn.Linear(8, 8), nn.ReLU()), torch.randn(3, 8)
    with mode():
        assert_close(on_device(model)(x), model(x), rtol=0.02, atol=0.01)


@pytest.mark.parametrize("dtype", FLOATS + INTEGERS)
def test_each_type_rounds_and_wraps_as_in_eager_mode(dtype, on_device):
    def function(x, y):
        z = x * y + x
        return (
            z,
            z - y,
            z // y if dtype in INTEGERS else z / y,
            z > x,
            z.float().to(dtype),
            x.cumsum(1)[:, :2],
            torch.where(x > y, x, -y),
        )

    x, y = (torch.randint(1, 120, (2, 5, 7)) * torch.tensor([1, -1, 1, 1, -1, -1, 1])).to(dtype)
    if dtype == torch.int64:
        x *= 3**20
    with tilewright.record() as record:
        assert_close(on_device(function)(x, y), function(x, y), rtol=0, atol=0)
    assert record.runs[0].dispatches > 0


@pytest.mark.parametrize("dtype", [*FLOATS, *INTEGERS, torch.bool])
def test_a_program_takes_tensors(dtype):
    x = torch.arange(12).view(4, 3).to(dtype).requires_grad_(dtype.is_floating_point).t()
    kind = f"tensor<3x4x{tilewright.to_device(x).element_type}>"
    program = tilewright.compile(
        f"""func.func @f(%x: {kind}) -> {kind} {{
              %0 = ttir.reverse %x {{dimensions = [1]}} : {kind}
              return %0 : {kind}
            }}"""
    )
    assert program(x).tolist() == x.flip(1).tolist()


def test_a_negation_that_pytorch_has_put_off():
    assert tilewright.to_device(torch.tensor([1 + 2j]).conj().imag).numpy() == [-2]


def test_a_program_updates_a_tensor():
    program = tilewright.compile("""
        func.func @main(%cache: tensor<1x1x2x1xbf16>, %new: tensor<1x1x1x1xbf16>) {
          "ttir.fill_cache"(%cache, %new) <{batch_offset = 0}>
              : (tensor<1x1x2x1xbf16>, tensor<1x1x1x1xbf16>) -> ()
          return
        }""")
    cache = torch.ones(1, 1, 2, 1, dtype=torch.bfloat16)
    program.run(cache, torch.full((1, 1, 1, 1), 2.5))
    assert cache.flatten().tolist() == [2.5, 1]


class Unusual(nn.Module):
    def forward(self, x):
        y = torch.lgamma(x.exp())
        return torch.cumprod(y * 2, -1) + x


def line_of(offset):
    return f"test_backend.py:{Unusual.forward.__code__.co_firstlineno + offset}"


def test_one_warning_lists_what_is_not_on_the_device():
    model = nn.Sequential(nn.Tanh(), Unusual())
    compiled = torch.compile(model, backend="tilewright", dynamic=True)
    with warnings.catch_warnings(record=True) as said, tilewright.record() as record:
        warnings.simplefilter("always")
        for x in torch.randn(3, 4), torch.randn(5, 4):
            assert_close(compiled(x), model(x), rtol=1e-4, atol=1e-5)
    (text,) = [str(each.message) for each in said if each.category is tilewright.CompileWarning]
    _, first, second = text.splitlines()
    assert "aten.lgamma" in first and f"{line_of(1)}, in 1, runs in PyTorch" in first
    assert "ttir.cumprod" in second and f"{line_of(2)}, runs on the CPU" in second
    assert [run.cpu_ops for run in record.runs] == [(), ("ttir.cumprod",)] * 2


def test_without_a_fallback_they_are_errors(on_device):
    with pytest.raises(tilewright.CompileError, match=f"aten.lgamma.* at .*{line_of(1)}"):
        on_device(Unusual())(torch.ones(3))
    with pytest.raises(
        tilewright.CompileError, match=r"test_backend.py:\d+.*'ttir.cumprod' cannot"
    ):
        on_device(lambda x: x.cumprod(0))(torch.ones(3))


@pytest.mark.parametrize("fullgraph", [False, True])
def test_a_shape_that_depends_on_the_data(fullgraph):
    def function(x):
        return (x * 2).nonzero().sum() + 1

    x = torch.tensor([0.0, 3, 0, 5])
    with pytest.warns(tilewright.CompileWarning, match=r"test_backend.py:\d+, runs in PyTorch"):
        assert torch.compile(function, backend="tilewright", fullgraph=fullgraph)(x) == 5


@pytest.mark.filterwarnings("ignore::tilewright.CompileWarning")
def test_what_only_pytorch_can_run():
    def function(x):
        y = torch.fft.rfft(x + 1).abs() * 2
        return torch.cond(y.sum() > 0, torch.sin, torch.cos, (y,)) + x.double().sum()

    x = torch.randn(8)
    assert_close(torch.compile(function, backend="tilewright")(x), function(x))


@pytest.mark.parametrize(
    ("function", "error"),
    [
        (lambda x, i: nn.functional.embedding(i - 9, x), IndexError),
        (lambda x, i: x[i], IndexError),
        (lambda x, i: x[torch.arange(5)], IndexError),
        (lambda x, i: x.gather(0, i[None]), IndexError),
        (lambda x, i: i // (i - 4), ZeroDivisionError),
    ],
)
def test_what_eager_mode_refuses_is_refused(function, error, on_device):
    with pytest.raises(error, match=r"at .*test_backend.py:\d+"):
        on_device(function)(torch.ones(4, 2), torch.tensor([0, 4]))


def test_one_thread_runs_while_another_traces(on_device):
    compiled, x = on_device(lambda x: x.sin() * 2, dynamic=True), torch.ones(2)
    compiled(x)
    with ThreadPoolExecutor(1) as pool:
        tracing = pool.submit(lambda: [compiled(torch.ones(rows)) for rows in range(3, 7)])
        while not tracing.done():
            assert_close(compiled(x), x.sin() * 2)
        assert len(tracing.result()) == 4


def test_a_compiled_optimiser():
    def train(compile):
        weight = nn.Parameter(torch.arange(1.0, 9))
        step = compile(torch.optim.Adam([weight], lr=0.1).step)
        for _ in range(3):
            weight.grad = weight.detach().sin()
            step()
        return weight

    with tilewright.record() as record:
        ours = train(partial(torch.compile, backend="tilewright", options={"cpu_fallback": "off"}))
    assert_close(ours, train(lambda step: step))
    assert len(record.runs) == 3


def test_a_graph_can_be_retained(on_device):
    compiled, x = on_device(lambda x: x.sin().square().sum()), torch.ones(3, requires_grad=True)
    compiled(x).backward()
    loss = compiled(x)
    loss.backward(retain_graph=True)
    loss.backward()
    assert_close(x.grad, 3 * (2 * x).sin())


@pytest.mark.parametrize("dtype", FLOATS[:2])
@pytest.mark.parametrize("wrap", [lambda f, x: f(x), partial(checkpoint, use_reentrant=False)])
def test_dropout_in_any_layout(dtype, wrap):
    def with_gradient(function):
        torch.manual_seed(3)
        y = function(x)
        return y, torch.autograd.grad(y.sum(), x)[0] != 0

    def function(x):
        return wrap(lambda x: nn.functional.dropout(x.permute(2, 0, 1), 0.1), x)

    x = torch.randn(4, 5, 6, dtype=dtype, requires_grad=True)
    with pytest.warns(tilewright.CompileWarning) as said:
        actual = with_gradient(torch.compile(function, backend="tilewright"))
    assert_close(actual, with_gradient(function), rtol=0, atol=0)
    assert all("bernoulli" in line for each in said for line in str(each.message).splitlines()[1:])


def test_options(on_device):
    layer, x = nn.Linear(64, 64), torch.randn(32, 64)
    with torch.no_grad():
        assert 1e-4 < (on_device(layer, weight_dtype="bfp8")(x) - layer(x)).abs().max() < 0.1
    with pytest.warns(tilewright.CompileWarning, match="weight-dtype changes nothing"):
        on_device(nn.Linear(64, 64).half(), weight_dtype="bfp8")(x.half())
    with pytest.raises(tilewright.CompileError, match="weight-type"):
        on_device(layer, weight_type="bfp8")(x)
    with pytest.raises(tilewright.InputError, match="device='cuda' must be"):
        on_device(layer, device="cuda")(x)


def test_names_and_paths_stay_text(on_device, tmp_path):
    path = tmp_path / 'a "b" \\ é.py'
    path.write_text("def forward(x):\n    return x.sum() // 0\n")
    scope = {}
    exec(compile(path.read_text(), path, "exec"), scope)
    with pytest.raises(ZeroDivisionError) as raised:
        on_device(scope["forward"])(torch.ones(3, dtype=torch.int32))
    assert f"{path}:2" in str(raised.value)


def test_another_process_finds_the_compiled_program(tmp_path):
    """It also needs no import of ours to find the back end."""
    compiler = tmp_path / "compiler"
    compiler.write_text(f'#!/bin/sh\necho >> {tmp_path}/calls\nexec {BIN}/ttmlir-compile "$@"\n')
    compiler.chmod(0o755)
    env = {"TILEWRIGHT_COMPILER": str(compiler), "TILEWRIGHT_CACHE_DIR": str(tmp_path)}
    script = (
        "import torch; print(torch.compile(lambda x: x * 2, backend='tilewright')(torch.ones(2)))"
    )

    def count_compiles():
        assert call(sys.executable, "-c", script, env=env).stdout == "tensor([2., 2.])\n"
        return len((tmp_path / "calls").read_text())

    assert [count_compiles(), count_compiles()] == [1, 1]
    (entry,) = tmp_path.glob("programs/*.compiled")
    os.truncate(entry, 1000)
    assert count_compiles() == 2


def test_importing_the_package_imports_no_framework():
    """Nor does it load a library that would keep one from loading afterwards."""
    script = "import sys, tilewright; assert 'torch' not in sys.modules; tilewright.torch.export"
    call(sys.executable, "-c", script)
