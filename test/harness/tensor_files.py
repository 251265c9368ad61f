"""Writes the tensor files that NumPy does not."""

import json
import struct
from pathlib import Path

from .estimate import Array


def save_safetensors(path: Path, **tensors: tuple[str, Array]) -> None:
    """Each tensor is the format's name for its type, and an array with its bytes and shape."""
    header: dict[str, object] = {"__metadata__": {"format": "pt"}}
    data = b""
    for name, (dtype, array) in tensors.items():
        offsets = [len(data), len(data) + array.nbytes]
        header[name] = {"dtype": dtype, "shape": array.shape, "data_offsets": offsets}
        data += array.tobytes()
    text = json.dumps(header).encode()
    path.write_bytes(struct.pack("<Q", len(text)) + text + data)
