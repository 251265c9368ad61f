"""Views another library's tensor as a NumPy array. NumPy's own DLPack reader lacks bf16."""

from typing import Any

import numpy as np

from . import _native
from ._errors import InputError

_CPU = 1
# NumPy's letter for each of DLPack's type codes. bf16 is two bytes of no type.
_KINDS = {0: "i", 1: "u", 2: "f", 4: "V", 5: "c", 6: "b"}


class _Memory:
    """The array keeps this alive, and so the capsule, which owns the elements."""

    def __init__(self, capsule: object) -> None:
        self._capsule = capsule
        address, code, bits, shape, strides = _native.describe_capsule(capsule)
        if code not in _KINDS or bits % 8:
            raise InputError(f"a tensor holds numbers of {bits} bits that TTIR has no type for")
        self.__array_interface__ = {
            "version": 3,
            # An empty tensor may have no address, which NumPy would not accept.
            "data": (address or 1, False),
            "typestr": f"={_KINDS[code]}{bits // 8}",
            "shape": tuple(shape),
            "strides": tuple(stride * bits // 8 for stride in strides) or None,
        }


def through_dlpack(value: Any) -> Any:
    """Leaves alone whatever is not such a tensor."""
    if isinstance(value, np.ndarray) or not hasattr(value, "__dlpack__"):
        return value
    if value.__dlpack_device__()[0] != _CPU:
        raise InputError(f"a {type(value).__name__} is on another device; move it to the CPU")
    # PyTorch refuses a tensor that has a gradient, and forgets a negation that it has put off.
    plain = value.detach().resolve_neg() if hasattr(value, "resolve_neg") else value
    return np.asarray(_Memory(plain.__dlpack__()))
