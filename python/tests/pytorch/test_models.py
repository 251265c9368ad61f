"""Whole models, against eager mode."""

import copy

import pytest
import tilewright
import timm
import torch
import transformers
from torch import nn

from frameworks import pretrained

SIZES = {"hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2, "vocab_size": 300}
TOKENS = torch.arange(3, 43).view(2, 20) * 7 % 300
TEXT = {
    "input_ids": TOKENS,
    "attention_mask": (torch.arange(20) < torch.tensor([[20], [13]])).long(),
}


def llama():
    sizes = SIZES | {"intermediate_size": 96, "num_key_value_heads": 1, "initializer_range": 0.3}
    return transformers.LlamaForCausalLM(
        transformers.LlamaConfig(**sizes, tie_word_embeddings=True)
    )


def t5():
    sizes = {"d_model": 64, "d_ff": 64, "num_layers": 1, "num_heads": 2, "vocab_size": 300}
    return transformers.T5ForConditionalGeneration(transformers.T5Config(**sizes))


def wav2vec2():
    convolutions = {"conv_dim": [32, 32], "conv_kernel": [10, 3], "conv_stride": [5, 2]}
    config = transformers.Wav2Vec2Config(
        **SIZES, **convolutions, intermediate_size=64, num_conv_pos_embeddings=8
    )
    return transformers.Wav2Vec2ForCTC(config)


def sounds():
    lengths = torch.tensor([[400], [310]])
    return {
        "input_values": torch.randn(2, 400),
        "attention_mask": (torch.arange(400) < lengths).long(),
    }


MODELS = {
    "llama": lambda: (llama(), TEXT),
    "t5": lambda: (t5(), TEXT | {"decoder_input_ids": TOKENS[:, :5]}),
    "wav2vec2": lambda: (wav2vec2(), sounds()),
    "mobilenet": lambda: (timm.create_model("test_efficientnet"), {"x": torch.randn(2, 3, 32, 32)}),
}


@pytest.mark.parametrize("name", MODELS)
def test_a_small_configuration(name):
    model, inputs = MODELS[name]()
    assert pretrained.f32_error(model.eval(), inputs) < 1e-4


def test_a_pretrained_model(hub):
    name = hub("distilbert/distilgpt2")
    model, inputs = transformers.AutoModelForCausalLM.from_pretrained(name), pretrained.text(name)
    assert pretrained.f32_error(model, inputs) < 1e-4
    assert pretrained.bf16_ratio(model, inputs) < 2


def generate_both_ways(**settings):
    model = llama().eval()
    settings |= {"do_sample": False, "min_new_tokens": settings["max_new_tokens"]}
    expected = model.generate(TOKENS[:1, :6], **settings)
    model.compile(backend="tilewright", options={"cpu_fallback": "off"})
    with tilewright.record() as record:
        assert model.generate(TOKENS[:1, :6], **settings).tolist() == expected.tolist()
    assert len(set(expected[0].tolist())) > 6
    return record.runs


def test_a_static_cache_stays_on_the_device():
    runs = generate_both_ways(max_new_tokens=32, cache_implementation="static", max_cache_len=2048)
    assert len(runs) == 32 and torch._dynamo.utils.counters["stats"]["unique_graphs"] <= 3
    one_cache = 2048 * 32 * 4
    for run in runs[1:]:
        assert 300 * 4 <= run.device_to_host_bytes < one_cache / 8
        # The mask is a row of tiles, as large as one of the four caches.
        assert run.host_to_device_bytes < 1.1 * one_cache


def test_the_dynamic_cache():
    assert len(generate_both_ways(max_new_tokens=4)) == 4


def cnn():
    layers = nn.Conv2d(3, 8, 3, padding=1), nn.BatchNorm2d(8), nn.ReLU(), nn.MaxPool2d(2)
    layers += nn.Conv2d(8, 8, 3, 2, groups=2), nn.GELU(), nn.AdaptiveAvgPool2d(2), nn.Flatten()
    return nn.Sequential(*layers, nn.Linear(32, 10)), torch.randn(8, 3, 16, 16)


def transformer():
    encoder = nn.TransformerEncoder(nn.TransformerEncoderLayer(32, 2, 64, 0, batch_first=True), 2)
    layers = nn.Embedding(50, 32), encoder, nn.Flatten(), nn.Linear(6 * 32, 10)
    return nn.Sequential(*layers), torch.randint(50, (8, 6))


def train(model, forward, x, steps):
    labels = torch.arange(len(x)) % 10
    optimiser = torch.optim.SGD(model.parameters(), lr=0.05)
    torch.manual_seed(1)
    for _ in range(steps):
        optimiser.zero_grad()
        loss = forward(model, x, labels)
        loss.backward()
        optimiser.step()
        yield loss.item()


def loss_of(model, x, labels):
    return nn.functional.cross_entropy(model(x), labels)


@pytest.mark.parametrize("make", [cnn, transformer])
def test_training(make, on_device):
    model, x = make()
    twin = copy.deepcopy(model)
    expected = list(train(twin, loss_of, x, 10))
    with tilewright.record() as record:
        assert list(train(model, on_device(loss_of), x, 10)) == pytest.approx(expected, rel=1e-4)
    assert len(record.runs) == 20 and expected[-1] < expected[0]
    torch.testing.assert_close(model.state_dict(), twin.state_dict(), rtol=1e-3, atol=1e-4)


@torch._dynamo.config.patch(allow_rnn=True)
def test_an_lstm(on_device):
    lstm, x = nn.LSTM(8, 16), torch.randn(3, 2, 8)

    def with_gradient(function):
        y, _ = function(x)
        return y, torch.autograd.grad(y.sum(), lstm.weight_hh_l0)

    torch.testing.assert_close(with_gradient(on_device(lambda x: lstm(x))), with_gradient(lstm))


def test_dropout_draws_what_eager_mode_does():
    layers = nn.Linear(16, 32), nn.Dropout(0.3), nn.Linear(32, 10), nn.Dropout(0.1)
    model, x = nn.Sequential(*layers), torch.randn(8, 16)
    expected = list(train(copy.deepcopy(model), loss_of, x, 3))
    compiled = torch.compile(loss_of, backend="tilewright")
    with pytest.warns(tilewright.CompileWarning, match="random"), tilewright.record() as record:
        assert list(train(model, compiled, x, 3)) == pytest.approx(expected, rel=1e-4)
    # The masks need nothing from the device, so they do not split its work.
    assert len(record.runs) == 6
