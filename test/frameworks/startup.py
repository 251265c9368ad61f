"""Times a model from `torch.compile` to its first results.

It runs in eager mode, with an empty cache and with a full one, each in a process of its own.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time

import torch
import transformers

from frameworks.pretrained import load, outputs


def measure(name: str, label: str) -> None:
    transformers.logging.disable_progress_bar()
    model, inputs = load(name)
    start = time.monotonic()
    outputs(model if label == "eager" else torch.compile(model, backend="tilewright"), inputs)
    seconds = time.monotonic() - start
    # The compilers are children, which run beside this process.
    own, child = (
        resource.getrusage(who).ru_maxrss * 1024
        for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    )
    weights = sum(each.nbytes for each in model.parameters())
    print(
        f"| {label} | {seconds:.1f} | {own / 1e9:.2f} | {child / 1e9:.2f} | {weights / 1e9:.2f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="openai-community/gpt2")
    parser.add_argument("--once", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.once:
        return measure(args.model, args.once)
    print(
        "| | Seconds | Peak GB | A child's peak GB | Weights' GB |\n|---|--:|--:|--:|--:|",
        flush=True,
    )
    with tempfile.TemporaryDirectory() as cache:
        for label in "eager", "cold", "warm":
            command = [
                sys.executable,
                "-m",
                "frameworks.startup",
                "--model",
                args.model,
                "--once",
                label,
            ]
            subprocess.run(command, env=os.environ | {"TILEWRIGHT_CACHE_DIR": cache}, check=True)


if __name__ == "__main__":
    main()
