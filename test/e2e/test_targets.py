"""Other chips and grids."""

import pytest

from harness.graph import Graph, to_mlir
from harness.models import convnet, transformer_block
from harness.tools import call


def workload():
    g = Graph()
    product = g.matmul(g.input((300, 70), "bf16"), g.input((70, 450), "bf16"))
    return [product, *transformer_block(g), *convnet(g)[:1]]


@pytest.mark.parametrize(("shape", "cores"), [("1,1", 1), ("7,8", 56)])
def test_smaller_grid(simulator, shape, cores):
    run = simulator.check(*workload(), options=[f"override-device-shape={shape}"])
    assert cores // 2 < run.stats["cores_used"] <= cores


def test_blackhole(simulator):
    options = ["mock-system-desc-arch=blackhole"]
    assert simulator.check(*workload(), options=options).stats["cores_used"] > 64


def test_binary_for_another_chip_is_refused(runner):
    g = Graph()
    binary = runner.compile(
        to_mlir(g.exp(g.input((32, 32), "f32"))), ["mock-system-desc-arch=blackhole"]
    )
    folder = binary.parent
    call("ttrt", "query", "--device", runner.device, "--save-artifacts", cwd=folder)
    wormhole = folder / "ttrt-artifacts/system_desc.ttsys"
    refusals = [call("ttrt", "check", binary, "--system-desc", wormhole, cwd=folder, status=1)]
    if runner.device == "metalium":
        refusals.append(call("ttrt", "run", binary, "--device", "metalium", cwd=folder, status=1))
    for refusal in refusals:
        assert "blackhole" in refusal.stdout + refusal.stderr
        assert "wormhole_b0" in refusal.stdout + refusal.stderr
