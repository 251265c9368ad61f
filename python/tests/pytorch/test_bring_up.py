"""Exporting, the report, the first NaN, and progress."""

import dataclasses
import os
import pty
import re
import sys
import time
from types import SimpleNamespace

import numpy as np
import pytest
import tilewright
import torch
import transformers
from safetensors.torch import load_file
from tilewright.torch._progress import progress
from torch import nn

from harness.tools import call


def test_ttrt_runs_an_exported_model(tmp_path):
    sizes = {"n_embd": 32, "n_layer": 1, "n_head": 2, "vocab_size": 5000, "n_positions": 16}
    model = transformers.GPT2LMHeadModel(transformers.GPT2Config(**sizes)).eval()
    traced, other = torch.randint(5000, (2, 1, 9))
    tilewright.torch.export(model, (traced,), tmp_path / "out/gpt.mlir")
    text = (tmp_path / "out/gpt.mlir").read_text()
    assert len(text) < 30_000
    for whole in "layer_norm", "linear", "scaled_dot_product_attention":
        assert f'"ttir.{whole}"' in text
    assert re.search(r'loc\("transformer.h.0.ln_1"\(".*modeling_gpt2.py":\d+', text)
    stored = load_file(tmp_path / "out/gpt.safetensors")
    assert set(stored) == {"example:input_ids", *dict(model.named_parameters())}

    np.save(tmp_path / "tokens.npy", other)
    for tokens, more in (traced, []), (other, ["--input", "tokens.npy"]):
        np.save(tmp_path / "logits.npy", model(tokens).logits.detach())
        run = ["run", "out/gpt.mlir", "--input", "out/gpt.safetensors", "--check-finite", *more]
        call("ttrt", *run, "--expected", "logits.npy", "--atol", 1e-5, cwd=tmp_path)


def test_an_export_returns_what_the_model_changes(tmp_path):
    norm, x = nn.BatchNorm1d(4), torch.randn(8, 4)
    tilewright.torch.export(norm, (), tmp_path / "norm.mlir", kwargs={"input": x})
    stored = load_file(tmp_path / "norm.safetensors")
    results = tilewright.compile(tmp_path / "norm.mlir")(stored.pop("example:input"), **stored)
    torch.testing.assert_close(list(map(torch.as_tensor, results)), [norm(x), *norm.buffers()])


def test_modules_keep_their_names(on_device, tmp_path):
    class Model(nn.Module):
        def __init__(self):
            super().__init__()
            self.G = nn.ModuleDict({"self": nn.Sequential(nn.Linear(2, 2, bias=False))})

        def forward(self, x):
            return self.G["self"](x)

    tilewright.torch.export(Model(), (torch.ones(1, 2),), tmp_path / "model.mlir")
    assert set(load_file(tmp_path / "model.safetensors")) == {"example:x", "G.self.0.weight"}
    assert 'loc("G.self.0"(' in (tmp_path / "model.mlir").read_text()
    with tilewright.record(perf=True) as record:
        on_device(Model())(torch.ones(1, 2))
    assert list(record.modules) == ["G.self.0"]


def test_arguments_stay_apart_and_a_dataclass_is_a_result(tmp_path):
    @dataclasses.dataclass
    class Result:
        difference: torch.Tensor

    x, path = torch.ones(2), tmp_path / "model.mlir"
    tilewright.torch.export(lambda a, b: Result(a - 2 * b), (x, x), path)
    assert tilewright.compile(path)(a=10 * x, b=x).tolist() == [8, 8]
    assert path.stat().st_mode == path.with_suffix(".safetensors").stat().st_mode


@pytest.mark.parametrize(
    ("result", "message"),
    [
        (lambda x: SimpleNamespace(x=x["a.b"]), "returns no tensor"),
        (lambda x: x["a.b"] + x["a"]["b"], "both named 'x.a.b'"),
    ],
)
def test_an_export_that_would_lose_something(result, message, tmp_path):
    with pytest.raises(tilewright.InputError, match=message):
        tilewright.torch.export(
            result, ({"a.b": torch.ones(2), "a": {"b": torch.ones(2)}},), tmp_path / "m.mlir"
        )


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x + 1 if x.sum() > 0 else x,
        lambda x: x[: int(x.argmax())],
        lambda x: x[x > 0],
    ],
)
def test_an_export_names_the_line_that_depends_on_the_data(function, tmp_path):
    with pytest.raises(tilewright.CompileError, match="depends on the data") as raised:
        tilewright.torch.export(function, (torch.ones(4),), tmp_path / "model.mlir")
    assert f"test_bring_up.py:{function.__code__.co_firstlineno}," in str(raised.value)


def test_a_refused_export_lists_the_ops_and_writes_nothing(tmp_path):
    class Model(nn.Module):
        def forward(self, x):
            return x.lgamma().exp().digamma()

    with pytest.raises(tilewright.CompileError, match=r"(?s)lgamma.*test_bring_up.py.*digamma"):
        tilewright.torch.export(Model(), (torch.ones(2),), tmp_path / "model.mlir")
    assert not list(tmp_path.iterdir())


@torch.no_grad()
def test_the_report_groups_all_runs_by_module(on_device, tmp_path):
    compiled = on_device(nn.Sequential(nn.Linear(32, 32), nn.Linear(32, 2048)))
    with tilewright.record(perf=True) as record:
        for x in torch.randn(3, 256, 32):
            compiled(x)
    assert set(record.modules) == {"0", "1"} and record.modules["1"] > record.modules["0"]
    assert sum(record.modules.values()) == pytest.approx(
        sum(run.modelled_cycles for run in record.runs), abs=5
    )
    record.report(tmp_path / "report.html")
    assert (
        len(re.findall(r'"runs":\[(?:{[^}]+},?){3}\]', (tmp_path / "report.html").read_text())) == 1
    )


def test_the_first_nan(on_device):
    class Root(nn.Module):
        def forward(self, x):
            return x.sqrt()

    class Model(nn.Module):
        def __init__(self):
            super().__init__()
            self.root = Root()

        def forward(self, x):
            masked = x.masked_fill(x > 2, -torch.inf)
            return masked, self.root(x @ x) @ x

    compiled = on_device(Model(), check_finite=True)
    compiled(torch.tensor([[1.0, 3], [0, 1]]))
    with pytest.raises(
        tilewright.NotFiniteError,
        match=r"sqrt at root \(.*test_bring_up.py.*first NaN, at \[0, 1\]",
    ):
        compiled(torch.tensor([[1.0, -3], [0, 1]]))


@pytest.mark.filterwarnings("ignore::tilewright.CompileWarning")
def test_a_nan_that_the_device_did_not_make():
    layer = nn.Linear(2, 2)
    compiled = torch.compile(
        lambda x: layer(x.erfinv()), backend="tilewright", options={"check_finite": True}
    )
    with pytest.raises(
        tilewright.NotFiniteError, match=r"erfinv.* at .*test_bring_up.py.* at \[1\]"
    ):
        compiled(torch.tensor([0.0, 2]))
    layer.weight.data[1, 0] = torch.nan
    with pytest.raises(tilewright.NotFiniteError, match=r"layer.weight has a NaN, at \[1, 0\]"):
        compiled(torch.zeros(2))


def test_only_a_terminal_is_shown_progress(monkeypatch, capsys):
    with progress("resting"):
        time.sleep(1.2)
    assert not capsys.readouterr().err
    screen, terminal = pty.openpty()
    with open(terminal, "w") as stream:
        monkeypatch.setattr(sys, "stderr", stream)
        with progress("resting"):
            first = os.read(screen, 100)
        assert re.match(rb"\r\x1b\[Ktilewright: resting \(\d+ s\)", first)
        assert os.read(screen, 100).endswith(b"\r\33[K")
