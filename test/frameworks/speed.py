"""Times models in bf16 on the simulator beside eager mode in f32, with one thread each."""

import time
from collections.abc import Callable
from typing import Any

import torch
import transformers

from frameworks.pretrained import image, load

OPTIONS: dict[str, Any] = {"threads": 1, "freeze_weights": True, "cpu_fallback": "off"}
TOKENS = 32


def best(action: Callable[[], object]) -> float:
    times = []
    for _ in range(4):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return min(times)


def token(model: Any, inputs: Any, _: torch.dtype) -> float:
    """Both generations have a cache of one size, and differ only in their tokens."""

    def generate(count: int) -> float:
        cache = transformers.StaticCache(model.config, max_cache_len=128)

        def run() -> None:
            cache.reset()
            model.generate(
                **inputs, past_key_values=cache, min_new_tokens=count, max_new_tokens=count
            )

        return best(run)

    return (generate(2 + TOKENS) - generate(2)) / TOKENS


def batch(model: Any, _: Any, dtype: torch.dtype) -> float:
    images = image().repeat(8, 1, 1, 1).to(dtype)
    return best(lambda: model(images))


def main() -> None:
    torch.set_num_threads(1)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    print("| Work | Simulated, ms | Eager, ms | Ratio |\n|---|--:|--:|--:|")
    for work, name, measure in (
        ("A token of GPT-2", "openai-community/gpt2", token),
        ("ResNet-50 on 8 images", "timm/resnet50.a1_in1k", batch),
    ):
        model, inputs = load(name)
        with torch.no_grad():
            eager = measure(model, inputs, torch.float32)
            model.bfloat16().compile(backend="tilewright", options=OPTIONS)
            ours = measure(model, inputs, torch.bfloat16)
        print(f"| {work} | {1e3 * ours:.0f} | {1e3 * eager:.0f} | {ours / eager:.1f} |", flush=True)


if __name__ == "__main__":
    main()
