"""Continues a text with a pretrained language model, and reports what a card would take.

python examples/generate.py "Once upon a time" --model HuggingFaceTB/SmolLM2-135M-Instruct
"""

import argparse

import tilewright
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("prompt")
parser.add_argument(
    "--model", default="distilbert/distilgpt2", help="a name on the hub, or a folder"
)
parser.add_argument("--tokens", type=int, default=32)
parser.add_argument("--dtype", default="bfloat16", choices=["bfloat16", "float16", "float32"])
parser.add_argument("--report", default="report.html")
args = parser.parse_args()

tokenizer = AutoTokenizer.from_pretrained(args.model)
model = AutoModelForCausalLM.from_pretrained(args.model, dtype=getattr(torch, args.dtype))
# `generate` calls the model itself, so a wrapper from `torch.compile` would go unused.
model.compile(backend="tilewright", options={"freeze_weights": True})

prompt = tokenizer(args.prompt, return_tensors="pt")
with tilewright.record(perf=True) as record:
    # With a static cache, every token after the first runs the same program.
    tokens = model.generate(
        **prompt, max_new_tokens=args.tokens, do_sample=False, cache_implementation="static"
    )
record.report(args.report)

print(tokenizer.decode(tokens[0]))
cycles = record.runs[-1].modelled_cycles or 0
print(f"Modelled for a Wormhole, the last token takes {cycles / 1e6:.1f} ms.")
print(f"{args.report} has each module's share.")
