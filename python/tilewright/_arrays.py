"""Converts between NumPy arrays and the runtime's tensors."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ._errors import InputError

Array = NDArray[Any]

_NUMPY_NAMES = {
    "i1": "bool",
    "bf16": "bfloat16",  # Of ml_dtypes.
    **{f"f{bits}": f"float{bits}" for bits in (16, 32, 64)},
    **{f"i{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"ui{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
}
# An array of bfloat16 that was saved and loaded again has lost its type's name.
_ELEMENT_TYPES = {numpy: ours for ours, numpy in _NUMPY_NAMES.items()} | {"void16": "bf16"}


def element_type_of(dtype: str | DTypeLike) -> str:
    """MLIR's spelling of a type. Where NumPy has the same word, as in `i8`, MLIR's holds."""
    if isinstance(dtype, str) and dtype in _NUMPY_NAMES:
        return dtype
    try:
        return _ELEMENT_TYPES[np.dtype(dtype).name]
    except (KeyError, TypeError):
        raise InputError(f"dtype={dtype!r} must be one of {list(_NUMPY_NAMES)}") from None


def numpy_type(element_type: str) -> "np.dtype[Any]":
    return np.dtype("float32" if element_type == "bf16" else _NUMPY_NAMES[element_type])


def to_tensor(name: str, value: ArrayLike) -> tuple[str, tuple[int, ...], Array]:
    """Copies only an array that is not already dense, row-major and little-endian."""
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise InputError(f"{name} is not an array: {error}") from None
    if array.dtype.name not in _ELEMENT_TYPES or array.dtype.names:
        raise InputError(f"{name} holds {array.dtype}, not plain numbers")
    dense = np.ascontiguousarray(array if array.dtype.isnative else _swapped(array))
    return _ELEMENT_TYPES[array.dtype.name], array.shape, dense.reshape(-1).view(np.uint8)


def writable(name: str, element_type: str, value: ArrayLike) -> Array:
    """The caller's own array, for an input that the model updates in place."""
    if not isinstance(value, np.ndarray) or not value.flags.writeable:
        raise InputError(
            f"the model updates {name} in place, so it must be a writable NumPy array or a "
            "DeviceArray"
        )
    needed = numpy_type(element_type)
    is_same = _ELEMENT_TYPES.get(value.dtype.name) == element_type
    if not is_same and (value.dtype.kind == "V" or not np.can_cast(needed, value.dtype)):
        raise InputError(
            f"the model updates {name} with {element_type}, which {value.dtype} cannot hold"
        )
    return value


def refuse_overlaps(updated: dict[str, object]) -> None:
    """Of two updates to the same memory, one would be lost."""
    arrays = [(name, x) for name, x in updated.items() if isinstance(x, np.ndarray)]
    for (first, a), (second, b) in combinations(arrays, 2):
        if np.shares_memory(a, b):
            raise InputError(f"the model updates both {first} and {second}, which share memory")


def _swapped(array: Array) -> Array:
    return array.astype(array.dtype.newbyteorder())


def from_tensor(element_type: str, shape: Sequence[int], data: bytearray) -> Array:
    """With bf16 as float32, whose high half it is."""
    if element_type == "bf16":
        wide = np.frombuffer(data, np.uint16).astype(np.uint32) << np.uint32(16)
        return wide.view(np.float32).reshape(shape)
    return np.frombuffer(data, _NUMPY_NAMES[element_type]).reshape(shape)


def assign(array: Array, element_type: str, shape: Sequence[int], data: bytearray) -> None:
    """Writes an update into an array that `writable` accepted."""
    is_bits = array.dtype.kind == "V"
    array[...] = (
        np.frombuffer(data, array.dtype).reshape(shape)
        if is_bits
        else from_tensor(element_type, shape, data)
    )
