"""Times eager jnp calls on a small array, with an empty cache, beside JAX's CPU."""

import os
import statistics
import tempfile
import time
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

CALLS: dict[str, Callable[[Any], Any]] = {
    "add": lambda x: x + x,
    "exp": jnp.exp,
    "sum": jnp.sum,
    "matmul": lambda x: x @ x,
    "transpose": jnp.transpose,
    "argmax": jnp.argmax,
    "cumsum": jnp.cumsum,
    "sort": jnp.sort,
}


def milliseconds(call: Callable[[Any], Any], x: Any) -> float:
    start = time.perf_counter()
    call(x).block_until_ready()
    return (time.perf_counter() - start) * 1e3


def main() -> None:
    values = np.random.default_rng(0).random((8, 8), np.float32)
    arrays = [jax.device_put(values, jax.devices(name)[0]) for name in ("tilewright", "cpu")]
    print(f"{'ms':10}", *(f"{column:>9}" for column in ("first", "CPU's", "repeated", "CPU's")))
    for name, call in CALLS.items():
        first = [milliseconds(call, x) for x in arrays]
        repeated = [statistics.median(milliseconds(call, x) for _ in range(200)) for x in arrays]
        print(f"{name:10}", *(f"{each:9.3f}" for each in first + repeated))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        os.environ["TILEWRIGHT_CACHE_DIR"] = cache
        main()
