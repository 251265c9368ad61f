import numpy as np

from harness.cases import Case, Tensor, tensor
from harness.estimate import STORAGE, is_float


class Maker:
    """Makes the operands and the cases of one element type."""

    def __init__(self, dtype):
        self.dtype = dtype
        self.rng = np.random.default_rng(0)

    def random(self, *shape, low=-2.0, high=2.0):
        """Integers cover 50 times the range, as far as the type allows."""
        if self.dtype == "i1":
            return tensor(self.rng.integers(0, 2, shape), "i1")
        if not is_float(self.dtype):
            low, high = max(50 * low, np.iinfo(STORAGE[self.dtype]).min), 50 * high
        return tensor(self.rng.uniform(low, high, shape), self.dtype)

    def positive(self, *shape):
        """For sums whose relative error means something."""
        return self.random(*shape, low=0.25, high=1.5)

    def indices(self, *shape, low=0, high, dtype="i32"):
        return tensor(self.rng.integers(low, high, shape), dtype)

    def case(self, op, operands, results, exact=False, region="", **attributes):
        """A result that is not yet a Tensor gets this maker's type."""
        results = results if isinstance(results, tuple) else (results,)
        results = [r if isinstance(r, Tensor) else tensor(r, self.dtype) for r in results]
        return Case(op, operands, results, attributes, exact, region)

    def apply(self, op, function, *operands, **attributes):
        with np.errstate(all="ignore"):
            return self.case(op, operands, function(*(x.wide for x in operands)), **attributes)

    def move(self, op, function, *operands, **attributes):
        return self.apply(op, function, *operands, exact=True, **attributes)
