import pytest
import torch

ON_DEVICE = {"cpu_fallback": "off"}


@pytest.fixture(autouse=True)
def fresh():
    torch.compiler.reset()
    torch._dynamo.utils.counters.clear()
    torch.manual_seed(0)


@pytest.fixture
def on_device():
    """Compiles so that an op off the device is an error, and so is a break in the graph."""

    def compile(function, dynamic=None, **options):
        options = ON_DEVICE | options
        return torch.compile(
            function, backend="tilewright", options=options, fullgraph=True, dynamic=dynamic
        )

    return compile


@pytest.fixture(scope="session")
def hub():
    """Skips a test whose model cannot be had."""
    from huggingface_hub import hf_hub_download

    def require(name):
        try:
            hf_hub_download(name, "config.json")
        except OSError as error:
            pytest.skip(f"the hub does not give {name}: {type(error).__name__}")
        return name

    return require
