"""The back end on the vendor's stack."""

import os

import pytest
import tilewright
import torch
from torch import nn


@pytest.mark.skipif("TILEWRIGHT_TTSIM" not in os.environ, reason="TILEWRIGHT_TTSIM is not set")
@torch.no_grad()
def test_a_layer_and_its_cache(on_device):
    def step(cache, x, at):
        return cache.index_copy_(0, at, layer(x)).amax(0)

    layer, cache, twin = nn.Linear(32, 32), torch.zeros(64, 32), torch.zeros(64, 32)
    compiled = on_device(step, device="metalium")
    with tilewright.record() as record:
        for x, at in zip(torch.randn(2, 1, 32), torch.tensor([[3], [40]]), strict=True):
            torch.testing.assert_close([compiled(cache, x, at), cache], [step(twin, x, at), twin])
    assert record.runs[1].host_to_device_bytes < layer.weight.nbytes
