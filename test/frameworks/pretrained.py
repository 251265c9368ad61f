"""Holds pretrained models, loaded by name, against eager mode, with cpu_fallback="off".

In f32 each output must be within 1e-4 of its largest magnitude. In bf16 it must be no more than
twice as far from the f32 result, in norm, as eager mode's bf16 is.
"""

import argparse
import sys
import time
from collections.abc import Callable
from typing import Any

import tilewright
import timm
import torch
import transformers
from torch.utils._pytree import tree_leaves, tree_map_only

Inputs = dict[str, Any]
TEXT = """The lighthouse keeper climbed the stairs each evening to trim the wick, and each morning
he wrote down the ships that had passed. In forty years he missed only one night, and of that night
the log says nothing at all."""


def text(name: str) -> Inputs:
    return dict(transformers.AutoTokenizer.from_pretrained(name)(TEXT, return_tensors="pt"))


def padded_texts(name: str) -> Inputs:
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    return dict(tokenizer([TEXT, "A short one."], padding=True, return_tensors="pt"))


def text_pair(name: str) -> Inputs:
    inputs = text(name)
    return inputs | {"decoder_input_ids": inputs["input_ids"][:, :20]}


def image(side: int = 224) -> torch.Tensor:
    """Smooth, as a photograph is, with a little noise."""
    coarse = torch.nn.functional.interpolate(torch.randn(1, 3, 8, 8), side, mode="bicubic")
    return coarse + 0.1 * torch.randn(1, 3, side, side)


def sound() -> torch.Tensor:
    time = torch.arange(32000) / 16000
    return (torch.sin(2000 * time**2) * torch.sin(9 * time) + 0.1 * torch.randn(32000))[None]


def speech(name: str) -> Inputs:
    extractor = transformers.AutoFeatureExtractor.from_pretrained(name)
    features = extractor(sound().numpy(), sampling_rate=16000, return_tensors="pt")
    return {**features, "decoder_input_ids": torch.tensor([[50258, 50259, 50359, 50363]])}


#: The class that loads each, or timm, and what makes its inputs.
MODELS: dict[str, tuple[str, Callable[[str], Inputs]]] = {
    "openai-community/gpt2": ("AutoModelForCausalLM", text),
    "HuggingFaceTB/SmolLM2-135M-Instruct": ("AutoModelForCausalLM", text),
    "google-bert/bert-base-uncased": ("AutoModel", padded_texts),
    "sentence-transformers/all-MiniLM-L6-v2": ("AutoModel", padded_texts),
    "google-t5/t5-small": ("AutoModelForSeq2SeqLM", text_pair),
    "timm/resnet50.a1_in1k": ("timm", lambda _: {"x": image()}),
    "google/vit-base-patch16-224": (
        "AutoModelForImageClassification",
        lambda _: {"pixel_values": image()},
    ),
    "facebook/detr-resnet-50": (
        "AutoModelForObjectDetection",
        lambda _: {"pixel_values": image(256)},
    ),
    "openai/whisper-tiny": ("AutoModelForSpeechSeq2Seq", speech),
    "facebook/wav2vec2-base-960h": ("AutoModelForCTC", lambda _: {"input_values": sound()}),
}


def load(name: str) -> tuple[torch.nn.Module, Inputs]:
    kind, make_inputs = MODELS[name]
    torch.manual_seed(0)
    if kind == "timm":
        model = timm.create_model(f"hf_hub:{name}", pretrained=True)
    else:
        model = getattr(transformers, kind).from_pretrained(name, dtype=torch.float32)
    return model.eval(), make_inputs(name)


def outputs(model: Callable[..., Any], inputs: Inputs) -> list[torch.Tensor]:
    with torch.no_grad():
        return [x.float() for x in tree_leaves(model(**inputs)) if isinstance(x, torch.Tensor)]


def compiled(model: torch.nn.Module) -> Callable[..., Any]:
    torch.compiler.reset()
    return torch.compile(
        model, backend="tilewright", options={"cpu_fallback": "off"}, fullgraph=True
    )


def f32_error(model: torch.nn.Module, inputs: Inputs) -> float:
    pairs = zip(outputs(compiled(model), inputs), outputs(model, inputs), strict=True)
    return (
        torch.stack([(ours - eager).abs().max() / eager.abs().max() for ours, eager in pairs])
        .max()
        .item()
    )


def bf16_ratio(model: torch.nn.Module, inputs: Inputs) -> float:
    """It leaves the model in bf16."""
    fine = outputs(model, inputs)
    model = model.bfloat16()
    inputs = tree_map_only(
        torch.Tensor, lambda x: x.bfloat16() if x.is_floating_point() else x, inputs
    )
    triples = zip(outputs(compiled(model), inputs), outputs(model, inputs), fine, strict=True)
    return (
        torch.stack([(ours - true).norm() / (eager - true).norm() for ours, eager, true in triples])
        .max()
        .item()
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="parts of the models' names; by default all")
    wanted = parser.parse_args().names or [""]
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    print("| Model | f32 error | bf16 error, over eager mode's | Seconds |\n|---|--:|--:|--:|")
    are_right = []
    for name in (name for name in MODELS if any(part in name for part in wanted)):
        model, inputs = load(name)
        start = time.monotonic()
        with tilewright.record() as record:
            error, ratio = f32_error(model, inputs), bf16_ratio(model, inputs)
        are_right.append(
            error <= 1e-4 and ratio <= 2 and all(run.dispatches for run in record.runs)
        )
        print(
            f"| {name} | {error:.1e} | {ratio:.2f} | {time.monotonic() - start:.0f} |", flush=True
        )
    return not (are_right and all(are_right))


if __name__ == "__main__":
    sys.exit(main())
