"""Trains a digit classifier in NumPy, and then runs it on the simulated device in bf16."""

from typing import Any

import numpy as np
import tilewright
from numpy.typing import NDArray

Array = NDArray[Any]

SIDE, HIDDEN, TESTS = 16, 64, 1000

# The strokes of a seven-segment display, each from one (x, y) to another.
STROKES = {
    "a": (-1, -2, 1, -2),
    "b": (1, -2, 1, 0),
    "c": (1, 0, 1, 2),
    "d": (-1, 2, 1, 2),
    "e": (-1, 0, -1, 2),
    "f": (-1, -2, -1, 0),
    "g": (-1, 0, 1, 0),
}
DIGITS = "abcdef bc abdeg abcdg bcfg acdfg acdefg abc abcdefg abcdfg".split()

PARAMETER = "ttcore.argument_type = #ttcore.argument_type<parameter>"
IMAGES, W1, B1, LAYER, W2, B2, LOGITS = (
    f"tensor<{'x'.join(map(str, shape))}xbf16>"
    for shape in [
        (TESTS, SIDE**2),
        (SIDE**2, HIDDEN),
        (HIDDEN,),
        (TESTS, HIDDEN),
        (HIDDEN, 10),
        (10,),
        (TESTS, 10),
    ]
)
MODEL = f"""
func.func @classify(%images: {IMAGES},
                    %w1: {W1} {{ttir.name = "w1", {PARAMETER}}},
                    %b1: {B1} {{ttir.name = "b1", {PARAMETER}}},
                    %w2: {W2} {{ttir.name = "w2", {PARAMETER}}},
                    %b2: {B2} {{ttir.name = "b2", {PARAMETER}}}) -> {LOGITS} {{
  %0 = "ttir.linear"(%images, %w1, %b1) : ({IMAGES}, {W1}, {B1}) -> {LAYER}
  %1 = "ttir.relu"(%0) : ({LAYER}) -> {LAYER}
  %2 = "ttir.linear"(%1, %w2, %b2) : ({LAYER}, {W2}, {B2}) -> {LOGITS}
  return %2 : {LOGITS}
}}
"""


def draw(rng: np.random.Generator, count: int) -> tuple[Array, Array]:
    """Returns noisy images of digits of varied size, slant and position, and their labels."""
    labels = rng.integers(0, 10, count)
    rows, columns = np.divmod(np.arange(SIDE**2), SIDE)
    scale = rng.uniform(2.2, 3, (count, 1))
    y = (rows - rng.normal(SIDE / 2, 0.6, (count, 1))) / scale
    x = (columns - rng.normal(SIDE / 2, 0.8, (count, 1))) / scale
    x += rng.normal(0, 0.15, (count, 1)) * y
    images = np.zeros((count, SIDE**2))
    for name, (left, top, right, bottom) in STROKES.items():
        lit = np.array([name in digit for digit in DIGITS])[labels, None]
        distance = np.hypot(x - x.clip(left, right), y - y.clip(top, bottom))
        images = np.maximum(images, lit * np.exp(-8 * distance**2))
    return (images + rng.normal(0, 0.3, images.shape)).astype(np.float32), labels


def forward(weights: dict[str, Array], images: Array) -> tuple[Array, Array]:
    hidden = np.maximum(images @ weights["w1"] + weights["b1"], 0)
    return hidden, hidden @ weights["w2"] + weights["b2"]


def train(rng: np.random.Generator, steps: int = 600, rate: float = 0.15) -> dict[str, Array]:
    """Stochastic gradient descent on the cross-entropy."""
    weights = {
        "w1": rng.normal(0, 1 / SIDE, (SIDE**2, HIDDEN)),
        "b1": np.zeros(HIDDEN),
        "w2": rng.normal(0, HIDDEN**-0.5, (HIDDEN, 10)),
        "b2": np.zeros(10),
    }
    for _ in range(steps):
        images, labels = draw(rng, 64)
        hidden, logits = forward(weights, images)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        error = (odds / odds.sum(axis=1, keepdims=True) - np.eye(10)[labels]) / len(labels)
        hidden_error = error @ weights["w2"].T * (hidden > 0)
        for layer, below, above in ("1", images, hidden_error), ("2", hidden, error):
            weights["w" + layer] -= rate * below.T @ above
            weights["b" + layer] -= rate * above.sum(axis=0)
    return weights


def main() -> None:
    rng = np.random.default_rng(0)
    weights = train(rng)
    images, labels = draw(rng, TESTS)
    _, logits = forward(weights, images)
    print(f"NumPy accuracy:  {np.mean(logits.argmax(axis=1) == labels):.1%}")

    classify = tilewright.compile(MODEL, cpu_fallback="off")
    (logits,) = classify.run(images, **weights)
    print(f"Device accuracy: {np.mean(logits.argmax(axis=1) == labels):.1%}")


if __name__ == "__main__":
    main()
