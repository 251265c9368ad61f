"""Open devices, and the arrays that stay on them between calls."""

import os
import threading
import weakref
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _native
from ._arrays import Array, element_type_of, from_tensor, numpy_type, to_tensor
from ._dlpack import through_dlpack
from ._errors import InputError

Device = Literal["simulator", "metalium"]

# Programs and arrays keep their session open, and this finds it again.
_sessions: weakref.WeakValueDictionary[tuple[object, ...], _native.Session]
_sessions = weakref.WeakValueDictionary()
_opening = threading.Lock()


def _forget_sessions() -> None:
    global _opening
    _sessions.clear()
    _opening = threading.Lock()


os.register_at_fork(after_in_child=_forget_sessions)


def session_for(
    device: Device,
    threads: int | None,
    timeout: float | None,
    arch: _native.Arch = _native.Arch.WORMHOLE_B0,
) -> _native.Session:
    """The one session of this process that has these options."""
    if device not in ("simulator", "metalium"):
        raise InputError(f"device={device!r} must be 'simulator' or 'metalium'")
    for name, value in ("threads", threads), ("timeout", timeout):
        if value is not None and not (isinstance(value, Real) and value > 0):
            raise InputError(f"{name}={value!r} must be positive, and a number")
    options = (device == "metalium", arch, threads or 0, timeout)
    with _opening:
        session = _sessions.get(options)
        if session is None:
            session = _sessions[options] = _native.Session(*options)
        return session


class DeviceArray:
    """An array that stays on the device between calls. `to_device` and `run_on_device` make it."""

    def __init__(self, session: _native.Session, tensor: _native.DeviceTensor) -> None:
        self._session = session
        self._tensor = tensor
        self.shape = tuple(tensor.shape())
        #: Spelt as in MLIR.
        self.element_type = tensor.element_type()
        #: That of `numpy()`, which gives bf16 as float32.
        self.dtype = numpy_type(self.element_type)

    def numpy(self) -> Array:
        """Copies the elements to the host."""
        return from_tensor(*self._tensor.read())

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError("a DeviceArray cannot be read without a copy")
        return np.asarray(self.numpy(), dtype)

    def _on(self, session: _native.Session) -> _native.DeviceTensor:
        """Moves it to `session`, by way of the host, unless it is there."""
        if session is not self._session:
            self._tensor = session.to_device(to_tensor("it", self.numpy()), self.element_type)
            self._session = session
        return self._tensor

    def __repr__(self) -> str:
        return f"<tilewright.DeviceArray {'x'.join([*map(str, self.shape), self.element_type])}>"


@dataclass(frozen=True)
class Donated:
    array: DeviceArray


def donate(array: DeviceArray) -> Any:
    """Marks an argument of a call as given up, so that a result may take its memory.

    Using the array after that call is an error.
    """
    if not isinstance(array, DeviceArray):
        raise InputError(f"only a DeviceArray can be donated, not {type(array).__name__}")
    return Donated(array)


def to_device(
    array: ArrayLike,
    dtype: str | DTypeLike | None = None,
    *,
    device: Device = "simulator",
    threads: int | None = None,
    timeout: float | None = None,
) -> DeviceArray:
    """Copies an array to the device of the programs that have the same options.

    `dtype` converts it first, and may be spelt as in MLIR, as `"bf16"` is.
    """
    tensor = to_tensor("the array", through_dlpack(array))
    session = session_for(device, threads, timeout)
    element_type = tensor[0] if dtype is None else element_type_of(dtype)
    return DeviceArray(session, session.to_device(tensor, element_type))


def dram_bytes() -> int:
    """The DRAM that this process's arrays, globals, parameters and constants take."""
    with _opening:
        sessions = list(_sessions.items())
    # All sessions on Metalium are one card.
    cards = [session.dram_bytes() for key, session in sessions if key[0]]
    return sum(cards[:1]) + sum(session.dram_bytes() for key, session in sessions if not key[0])
