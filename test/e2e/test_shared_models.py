"""Exported models, held against an independent evaluator. Both lie beside the checkout."""

import math
import random
import re

import pytest

from harness.runner import Runner
from harness.tools import BIN, SHARED, call
from metalium.kernels import kernels_of
from metalium.link import link_all

QUICK = {"mnist", "llama_attention", "qwen_2_5_0_5b_decode_block", "segformer_vision_block"}
NOT_TRANSFORMERS = {"mnist", "resnet50_xla"}
MODELS = [
    pytest.param(name, marks=[] if name in QUICK else [pytest.mark.slow])
    for name in sorted(QUICK | {path.stem for path in SHARED.glob("models/*.mlir")})
]

pytestmark = pytest.mark.usefixtures("shared")


def check(runner, name, option):
    """Returns the model's text and its numbers of dispatches and of CPU ops."""
    model = SHARED / f"models/{name}.mlir"
    flags = ["--option", option, f"--run-args=--device {runner.device}"]
    flags += ["--ttnn"] * (runner.kind == "ttnn")
    done = call(SHARED / "check", model, *flags, env={"TILEWRIGHT_BIN": str(BIN)}, timeout=7200)
    counts = re.search(r"(\d+) dispatches, (\d+) CPU ops", done.stdout)
    return model.read_text(), int(counts[1]), int(counts[2])


@pytest.mark.parametrize("name", MODELS)
def test_on_the_device(simulator, name):
    text, dispatches, cpu_ops = check(simulator, name, "cpu-fallback=off")
    assert cpu_ops == 0
    if name not in NOT_TRANSFORMERS:
        assert dispatches <= text.count('"ttir.') / 2


@pytest.mark.parametrize("name", MODELS)
def test_on_the_cpu(simulator, name):
    _, dispatches, _ = check(simulator, name, "cpu-fallback=all")
    assert dispatches == 0


@pytest.mark.metalium
@pytest.mark.parametrize("name", MODELS)
def test_kernels_link(tmp_path, pytestconfig, name):
    text = (SHARED / f"models/{name}.mlir").read_text()
    kernels = kernels_of(Runner(tmp_path).compile(text, ["cpu-fallback=off"]))
    count = math.ceil(len(kernels) * pytestconfig.getoption("link_share"))
    sample = random.Random(name + pytestconfig.getoption("link_seed")).sample(kernels, count)
    failures, usage = link_all(sample, jobs=1)
    assert not failures, "\n".join(failures)
    assert any(part.segment == "code" and part.size for part in usage), "nothing was linked"


@pytest.mark.ttsim
@pytest.mark.parametrize(
    "name", ["mnist", pytest.param("segformer_vision_block", marks=pytest.mark.slow)]
)
def test_on_ttsim(ttsim, name):
    assert check(ttsim, name, "cpu-fallback=off")[2] == 0
