"""What a tensor should hold, and how far a right implementation may stray from that.

An estimate is the exact result, with a few variants in which every op erred by as much as it
may. Their spread is the tolerance of each element, so it widens where a graph is ill-conditioned
and is zero where nothing rounds.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import numpy.typing as npt

Array = npt.NDArray[Any]

# How .npy files hold each element type.
STORAGE: dict[str, Any] = {
    "bf16": np.float32,
    "f16": np.float32,
    "f32": np.float32,
    "f64": np.float64,
    "i1": np.bool_,
    **{f"i{bits}": np.dtype(f"int{bits}") for bits in (8, 16, 32, 64)},
    **{f"ui{bits}": np.dtype(f"uint{bits}") for bits in (8, 16, 32, 64)},
}
# The relative error of one rounding. In f64 NumPy errs as much as the code under test.
ROUNDING = {"bf16": 2.0**-8, "f16": 2.0**-11, "f32": 2.0**-23, "f64": 2.0**-51}
VARIANTS = 24
COMPOUNDING_VARIANTS = 10
SPREAD_FACTOR = 2
# The hardware flushes denormals.
SMALLEST = 2.0**-125


def is_float(dtype: str) -> bool:
    return dtype in ROUNDING


def convert(values: npt.ArrayLike, dtype: str) -> Array:
    """Floats round to nearest even. To an integer they truncate and saturate."""
    array = np.asarray(values)
    with np.errstate(all="ignore"):
        if dtype == "bf16":
            single = array.astype(np.float32)
            bits = single.view(np.uint32)
            bits = (bits + np.uint32(0x7FFF) + (bits >> np.uint32(16) & np.uint32(1))).astype(
                np.uint32
            )
            rounded = np.asarray(bits & np.uint32(0xFFFF0000)).view(np.float32)
            return np.where(np.isnan(single), single, rounded)
        if dtype == "f16":
            return array.astype(np.float16).astype(np.float32)
        if array.dtype.kind == "f" and not is_float(dtype) and dtype != "i1":
            limits = np.iinfo(STORAGE[dtype])
            wide = np.nan_to_num(array.astype(np.longdouble))
            array = np.asarray(np.clip(wide, limits.min, limits.max))
        return array.astype(STORAGE[dtype])


@dataclass(frozen=True)
class Estimate:
    dtype: str
    exact: Array
    # Works out the variants when they are first needed. None when only `exact` is right.
    vary: Callable[[bool], list[Array]] | None = None
    _variants: dict[bool, list[Array]] = field(default_factory=dict, compare=False, repr=False)

    def variants(self, fast_math: bool = False) -> list[Array]:
        if fast_math not in self._variants:
            with np.errstate(all="ignore"):
                self._variants[fast_math] = self.vary(fast_math) if self.vary else []
        return self._variants[fast_math]

    @property
    def shape(self) -> tuple[int, ...]:
        return self.exact.shape

    def spread(self, fast_math: bool = False) -> Array:
        """The tolerance of each element."""
        widest = np.zeros(self.shape)
        with np.errstate(all="ignore"):
            for variant in self.variants(fast_math):
                distance = np.abs(variant.astype(np.float64) - self.exact)
                widest = np.fmax(widest, distance)
        return np.asarray(SPREAD_FACTOR * widest)

    def is_sharp(self) -> bool:
        """Whether the tolerance is narrow enough for a pass to mean something."""
        finite = np.isfinite(self.exact)
        if not self.vary or not finite.any():
            return True
        size = np.abs(self.exact[finite].astype(np.float64)).mean()
        return bool(self.spread()[finite].mean() <= 0.25 * size)

    def mismatch(self, got: Array, fast_math: bool = False) -> str | None:
        """Says how `got` is wrong, if it is."""
        expected = np.dtype(STORAGE[self.dtype])
        if (got.shape, got.dtype) != (self.shape, expected):
            return f"is {got.dtype}{got.shape}, not {expected}{self.shape}"
        right = got == self.exact
        allowed = self.spread(fast_math)
        if is_float(self.dtype):
            with np.errstate(all="ignore"):
                right |= np.abs(got - self.exact.astype(np.float64)) <= allowed + SMALLEST
            right |= np.isnan(self.exact) & (~np.isfinite(got) if fast_math else np.isnan(got))
        else:
            for variant in self.variants(fast_math):
                right |= got == variant
        if right.all():
            return None
        places = [tuple(place) for place in np.argwhere(~right)[[0, -1]].tolist()]
        return f"is wrong in {np.count_nonzero(~right)} of {got.size} places: " + "; ".join(
            f"{got[at]} at {at}, not {self.exact[at]} ± {allowed[at]:.2g}" for at in places
        )


def _stray(exact: Array, variants: list[Array], bound: Array) -> list[Array]:
    """Moves each variant up or down by `bound`.

    Some move away from the exact result, so that an element's errors add up. The others move
    at random, so that neighbours' errors differ, which is all that a softmax sees.
    """
    rng = np.random.default_rng([exact.size, int(np.sum(bound).view(np.uint64))])
    moved = []
    for index, variant in enumerate(variants or [exact] * VARIANTS):
        # Errors may be biased, as truncation is, so two variants start all one way.
        upward = np.asarray(rng.integers(0, 2, exact.shape, bool) if index > 1 else index)
        if index < COMPOUNDING_VARIANTS:
            upward = np.where(variant == exact, upward, variant > exact)
        moved.append(np.asarray(variant + np.where(upward, bound, -bound)))
    return moved


def derive(
    function: Callable[..., Any],
    *operands: Estimate,
    dtype: str | None = None,
    error: Callable[..., Any] | None = None,
    fast_error: Callable[..., Any] | None = None,
) -> Estimate:
    """Applies `function` in double precision.

    For a float result, `error(result, *operands)` bounds the absolute error that the op may add.
    `fast_error` takes its place under fast-math, and under the other options that allow less.
    """
    result_type = dtype or operands[0].dtype

    def widen(array: Array) -> Array:
        return array.astype(np.float64, copy=False) if array.dtype.kind == "f" else array

    def evaluate(arrays: list[Array]) -> Array:
        result = np.asarray(function(*arrays))
        return result.astype(np.float64 if is_float(result_type) else STORAGE[result_type])

    with np.errstate(all="ignore"):
        exact = evaluate([widen(operand.exact) for operand in operands])
    inherits = any(operand.vary for operand in operands)
    errs = error if is_float(result_type) else None

    def vary(fast_math: bool) -> list[Array]:
        arrays = [widen(operand.exact) for operand in operands]
        pairs = zip(operands, arrays, strict=True)
        choices = [operand.variants(fast_math) or [array] * VARIANTS for operand, array in pairs]
        variants = [evaluate(list(row)) for row in zip(*choices, strict=True)] if inherits else []
        if not errs:
            return variants
        bound = (fast_error if fast_math and fast_error else errs)(exact, *arrays)
        return _stray(exact, variants, np.nan_to_num(bound, posinf=0))

    return Estimate(result_type, exact, vary if inherits or errs else None)
