"""Weights, mutation and aliasing."""

import copy
import gc

import pytest
import tilewright
import torch
from torch import nn
from torch.testing import assert_close

pytestmark = pytest.mark.usefixtures("no_grad")
WEIGHT_BYTES = 256 * 256 * 4


@pytest.fixture
def no_grad():
    with torch.no_grad():
        yield


def uploaded(function, *args):
    with tilewright.record() as record:
        function(*args)
    return sum(run.host_to_device_bytes for run in record.runs)


class Tied(nn.Module):
    def __init__(self):
        super().__init__()
        self.embedding, self.head = nn.Embedding(256, 256), nn.Linear(256, 256, bias=False)
        self.head.weight = self.embedding.weight

    def forward(self, tokens):
        return self.head(self.embedding(tokens))


def test_a_tied_weight_is_uploaded_once_for_every_shape(on_device):
    compiled = on_device(Tied())
    assert WEIGHT_BYTES <= uploaded(compiled, torch.arange(5)) < 1.1 * WEIGHT_BYTES
    assert uploaded(compiled, torch.arange(5)) + uploaded(compiled, torch.arange(1)) < 5000


def test_layers_that_share_a_program_keep_their_weights(on_device):
    layers, x = [nn.Linear(256, 256) for _ in range(3)], torch.randn(1, 256)
    apply = on_device(lambda layer, x: layer(x))
    for layer in layers:
        assert_close(apply(layer, x), layer(x))
    assert [uploaded(apply, layer, x) for layer in layers] == [0, 0, 0]


CHANGES = {
    "in place": lambda layer: layer.weight.mul_(2),
    "through data": lambda layer: layer.weight.data[200, 7].add_(9),
    "through NumPy": lambda layer: layer.weight.detach().numpy().fill(1),
    "new data": lambda layer: setattr(layer.weight, "data", torch.randn(256, 256)),
    "new parameter": lambda layer: setattr(layer, "weight", nn.Parameter(torch.randn(256, 256))),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_changed_weight_is_noticed(change, on_device):
    layer, x = nn.Linear(256, 256), torch.randn(1, 256)
    compiled = on_device(layer)
    compiled(x)
    CHANGES[change](layer)
    assert_close(compiled(x), layer(x), rtol=1e-4, atol=1e-4)


def test_a_frozen_weight_is_not_looked_at_again(on_device):
    layer, x = nn.Linear(256, 256), torch.randn(1, 256)
    compiled = on_device(layer, freeze_weights=True)
    before = compiled(x)
    layer.weight.data.zero_()
    assert_close(compiled(x), before)
    x += 1
    assert not torch.allclose(compiled(x), before)


@pytest.mark.parametrize("change", CHANGES)
def test_freezing_forgives_earlier_changes(change, on_device):
    layer, x = nn.Linear(256, 256), torch.randn(1, 256)
    for options in {}, {"freeze_weights": True}, {"freeze_weights": True, "enable_fusion": False}:
        assert_close(on_device(layer, **options)(x), layer(x), rtol=1e-4, atol=1e-4)
        CHANGES[change](layer)


def test_old_weights_leave_the_device(on_device):
    layer = nn.Linear(256, 256)
    compiled = on_device(layer)
    gc.collect()
    start = tilewright.dram_bytes()
    # Each shape's program has seen another value of the weight.
    for rows in range(1, 7):
        layer.weight.add_(1)
        compiled(torch.randn(rows, 256))
    assert WEIGHT_BYTES <= tilewright.dram_bytes() - start < 2.5 * WEIGHT_BYTES


def by_index_copy(cache, rows, at):
    cache[1].index_copy_(1, at, rows)


def by_indexing(cache, rows, at):
    cache[1, :, at] = rows


def by_slice(cache, rows, at):
    cache[1, :, 40:42] = rows


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float16])
@pytest.mark.parametrize("write", [by_index_copy, by_indexing, by_slice])
def test_only_the_changed_rows_cross(write, dtype, on_device):
    def step(cache, rows, at):
        write(cache, rows, at)
        return cache.amax(2)

    cache = torch.randn(2, 2, 512, 64).to(dtype)
    twin, compiled = cache.clone(), on_device(step)
    for call, at in enumerate(torch.tensor([[0, 511], [33, 7], [7, 100]])):
        rows = (10 * torch.randn(2, 2, 64)).to(dtype)
        with tilewright.record() as record:
            assert torch.equal(compiled(cache, rows, at), step(twin, rows, at))
        assert torch.equal(cache, twin)
        (run,) = record.runs
        assert call == 0 or run.host_to_device_bytes + run.device_to_host_bytes < cache.nbytes / 8
    # The host's change to the cache is seen too.
    cache[0, 0, 5] = twin[0, 0, 5] = 99
    assert torch.equal(compiled(cache, rows, at), step(twin, rows, at))


def test_a_cache_is_updated_in_place(on_device):
    cache, rows = torch.zeros(2, 1024, 64), torch.ones(2, 1, 64)
    compiled = on_device(lambda cache, rows, at: cache.index_copy_(1, at, rows).sum(1))
    with tilewright.record() as record:
        for at in torch.arange(3).view(3, 1):
            total = compiled(cache, rows, at)
    assert torch.equal(total, torch.full((2, 64), 3.0))
    assert record.runs[-1].dram_write_bytes < cache.nbytes / 2


def test_equal_results_are_updated_apart(on_device):
    keys, values = on_device(lambda x: (x * 0, x * 0))(torch.ones(32, 32))
    count = on_device(lambda x: x.add_(1).sum())
    assert [count(x) / 1024 for x in (keys, values, keys)] == [1, 1, 2]


def swap(a, b):
    old = a.clone()
    a.copy_(b)
    b.copy_(old)


def move_own_index(a, b):
    a[b[0]] = 7
    b += 1
    return a[1:]


def through_views(a, b):
    a.t()[1].mul_(3)
    b[::2].add_(a[:2])
    return a + b, b[1:].t()


def keep_the_source(a, b):
    total = a + b
    a.copy_(total)
    return total


@pytest.mark.parametrize("function", [swap, move_own_index, through_views, keep_the_source])
@pytest.mark.parametrize(
    "layout", [torch.clone, lambda x: x.t().contiguous().t(), lambda x: x.repeat(1, 2)[:, 1:5]]
)
def test_mutation(function, layout, on_device):
    ours, theirs = ([layout(torch.arange(16).view(4, 4) % n) for n in (7, 2)] for _ in range(2))
    compiled = on_device(function)
    for _ in range(2):
        actual, expected = compiled(*ours), function(*theirs)
        assert_close([actual, ours], [expected, theirs])
        ours[0] += 1
        theirs[0] += 1
        assert_close(actual, expected)


def test_inputs_that_overlap(on_device):
    def add(a, b):
        a += 1
        return a * b

    compiled = on_device(add)
    for other in slice(1, 5), slice(2, 6), slice(4, 8):
        x, y = torch.arange(8.0), torch.arange(8.0)
        assert_close([compiled(x[:4], x[other]), x], [add(y[:4], y[other]), y])


def test_results_have_eager_modes_strides_and_share_its_memory(on_device):
    def views(x, image):
        y = x.t() * 2
        return y, y[1:, ::2], x[2], y.expand(3, -1, -1), x.clone(), image.relu()

    def layout(results):
        memory = [each.untyped_storage().data_ptr() for each in (*inputs, *results)]
        return [(y.stride(), y.storage_offset()) for y in results], [
            memory.index(at) for at in memory
        ]

    inputs = torch.randn(4, 6), torch.randn(2, 3, 4, 5).to(memory_format=torch.channels_last)
    actual, expected = on_device(views)(*inputs), views(*inputs)
    assert_close(actual, expected)
    assert layout(actual) == layout(expected)


def test_buffers(on_device):
    norm = nn.BatchNorm1d(8)
    twin, compiled = copy.deepcopy(norm), on_device(norm)
    for x in torch.randn(3, 16, 8):
        assert_close(compiled(x), twin(x))
    assert_close(norm.state_dict(), twin.state_dict())
    assert_close(compiled.eval()(x), twin.eval()(x))


def test_a_refused_update_changes_nothing(on_device):
    compiled = on_device(lambda cache, at: cache.index_copy_(0, at, torch.ones(1, 4)).sum())
    cache = torch.zeros(8, 4)
    compiled(cache, torch.tensor([3]))
    with pytest.raises(IndexError, match=r"index 8 .* length 8, at .*test_state.py:\d+"):
        compiled(cache, torch.tensor([8]))
    assert cache.sum() == 4 and compiled(cache, torch.tensor([4])) == 8
