"""The README, the manual's page and the examples, as a reader would run them."""

import re
import sys

import pytest
import timm
import torch
import transformers
from PIL import Image

from harness.tools import BIN, ROOT, call

MODEL = "distilbert/distilgpt2"


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)


@pytest.fixture(scope="module")
def continuation(hub):
    """What eager mode makes of a prompt."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(hub(MODEL))
    model = transformers.AutoModelForCausalLM.from_pretrained(MODEL)

    def generate(prompt, count):
        inputs = tokenizer(prompt, return_tensors="pt")
        return tokenizer.decode(model.generate(**inputs, max_new_tokens=count)[0])

    return generate


def test_the_readme(continuation, capsys):
    import tilewright

    first = blocks("README.md", "python")[0]
    assert len(first.splitlines()) < 10
    with tilewright.record() as record:
        exec(first, {})
    (prompt,) = re.findall(r'tokenizer\("(.*?)"', first)
    assert capsys.readouterr().out == continuation(prompt, len(record.runs)) + "\n"


def test_the_page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec("".join(blocks("docs/pytorch.md", "python")), {})
    (command,) = [block for block in blocks("docs/pytorch.md", "sh") if block.startswith("ttrt")]
    assert "PASS" in call("/bin/sh", "-ec", command, env={"PATH": f"{BIN}:/usr/bin"}).stdout


def test_text_generation(continuation, tmp_path):
    flags = ["--tokens", 4, "--dtype", "float32"]
    said = call(sys.executable, ROOT / "examples/generate.py", "The sea is", *flags, cwd=tmp_path)
    assert said.stdout.startswith(continuation("The sea is", 4))
    assert "transformer.h.5.mlp.c_fc" in (tmp_path / "report.html").read_text()


def test_image_classification(hub, tmp_path):
    model = timm.create_model(hub("timm/resnet18.a1_in1k").removeprefix("timm/"), pretrained=True)
    stripes = (torch.arange(256)[:, None] // 16 + torch.arange(256) // 16) % 2 * 255
    picture = Image.fromarray(stripes.byte().numpy())
    picture.save(tmp_path / "picture.png")
    prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    best = model.eval()(prepare(picture.convert("RGB"))[None]).argmax().item()
    said = call(sys.executable, ROOT / "examples/classify.py", tmp_path / "picture.png").stdout
    assert said.splitlines()[0].endswith(timm.data.ImageNetInfo().index_to_description(best))
