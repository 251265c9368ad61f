"""Scores the JAX device on JAX's own test harnesses, against JAX's CPU.

A harness counts if the CPU can run it. It passes if every result is the CPU's, within TOLERANCES.
"""

import argparse
import multiprocessing
import os
import re
import sys
import warnings
import zlib
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from typing import Any, NamedTuple

import jax
import numpy as np
import tilewright
from jax._src.internal_test_util.test_harnesses import all_harnesses

HARNESSES: dict[str, Any] = {each.fullname: each for each in all_harnesses}
#: Fractions of an element's expected size, or of the median size if that is greater.
TOLERANCES = {"float32": 2**-16, "bfloat16": 2**-5, "float16": 2**-8, "float64": 2**-40}
REFUSAL = re.compile(r"[^:\n]* not supported|MLIR translation rule for primitive .* not found")


class Score(NamedTuple):
    name: str
    group: str
    #: One of device, cpu (right, with a CPU op), refused, wrong, crashed and unfair.
    outcome: str
    detail: str = ""


def find_mismatch(actual: Any, expected: Any) -> str | None:
    if actual.dtype != expected.dtype or actual.shape != expected.shape:
        return f"{actual.dtype}{actual.shape} for {expected.dtype}{expected.shape}"
    holds = np.ravel(actual == expected)
    if tolerance := TOLERANCES.get(expected.dtype.name):
        actual, expected = (np.ravel(x).astype(np.float64) for x in (actual, expected))
        finite = np.isfinite(expected)
        typical = np.median(np.abs(expected[finite])) if finite.any() else 0
        near = np.abs(actual - expected) <= tolerance * np.maximum(np.abs(expected), typical)
        holds = holds | (finite & near) | (np.isnan(actual) & np.isnan(expected))
    if holds.all():
        return None
    at = np.flatnonzero(~holds)[0]
    return f"{(~holds).sum()} of {holds.size}, as {actual.flat[at]} for {expected.flat[at]}"


def run(harness: Any, arguments: Any, platform: str) -> list[Any]:
    device = jax.devices(platform)[0]
    function = harness.dyn_fun
    # An unstable sort may give ties in any order. Ours is the stable one.
    if platform == "cpu" and harness.group_name == "sort":
        settings = {name: harness.params[name] for name in ("dimension", "num_keys")}
        function = lambda *operands: jax.lax.sort(operands, is_stable=True, **settings)  # noqa: E731
    with jax.default_device(device):
        results = jax.jit(function)(*jax.device_put(arguments, device))
    # This one may pick any of equal elements, so the picked ones are compared.
    if harness.group_name == "approx_top_k":
        results = results[0], np.take_along_axis(arguments[0], np.asarray(results[1]), -1)
    return [
        np.asarray(jax.random.key_data(x) if "key" in x.dtype.name else x)
        for x in jax.tree.leaves(results)
    ]


def score(name: str) -> Score:
    harness = HARNESSES[name]
    warnings.simplefilter("ignore")

    def result(outcome: str, detail: object = "") -> Score:
        return Score(name, harness.group_name, outcome, str(detail)[:400])

    try:
        arguments = harness.dyn_args_maker(np.random.RandomState(zlib.crc32(name.encode())))
        expected = run(harness, arguments, "cpu")
    except Exception as error:
        return result("unfair", error)
    try:
        with tilewright.record() as record:
            actual = run(harness, arguments, "tilewright")
    except Exception as error:
        refusal = REFUSAL.search(str(error))
        return result("refused", refusal[0]) if refusal else result("crashed", error)
    for pair in zip(actual, expected, strict=True):
        if mismatch := find_mismatch(*pair):
            return result("wrong", mismatch)
    return result("cpu" if any(each.cpu_ops for each in record.runs) else "device")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--types", default="float32,bfloat16,int32,bool")
    parser.add_argument("--only", default="", help="a pattern that the harnesses' names hold")
    args = parser.parse_args()
    chosen = [
        name
        for name, each in sorted(HARNESSES.items())
        if np.dtype(each.dtype).name in args.types.split(",") and re.search(args.only, name)
    ]
    scores = []
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(len(os.sched_getaffinity(0)), context) as pool:
        for each in pool.map(score, chosen, chunksize=8):
            scores.append(each)
            if each.outcome in ("wrong", "crashed"):
                print(each.outcome, each.name, each.detail, flush=True)
    for outcome in "cpu", "refused", "unfair":
        print(outcome, dict(Counter(each.group for each in scores if each.outcome == outcome)))
    print("causes", dict(Counter(each.detail for each in scores if each.outcome == "refused")))
    counts = Counter(each.outcome for each in scores)
    fair = len(scores) - counts.pop("unfair", 0)
    passes = counts["device"] + counts["cpu"]
    print(f"{passes} of {fair} pass ({passes / fair:.1%}): {dict(counts)}")
    sys.exit(bool(counts["wrong"] or counts["crashed"]))


if __name__ == "__main__":
    main()
