"""Just enough of little-endian ELF to repair the vendor's compiler and to size kernels."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

PT_LOAD, PT_DYNAMIC = 1, 2
PF_W = 2


class Segment(NamedTuple):
    kind: int
    flags: int
    address: int
    size: int
    # Where in the file its contents start.
    offset: int
    # Where in the file `flags` is stored.
    flags_offset: int


def is_host_program(image: bytes) -> bool:
    executable, shared_object, x86_64 = 2, 3, 62
    return image.startswith(b"\x7fELF\x02") and struct.unpack_from("<HH", image, 16) in (
        (executable, x86_64),
        (shared_object, x86_64),
    )


def segments(image: bytes) -> Iterator[Segment]:
    wide = image[4] == 2
    table, stride, count = struct.unpack_from("<32xQ14xHH" if wide else "<28xI10xHH", image)
    for entry in range(table, table + stride * count, stride):
        if wide:
            kind, flags, offset, address, size = struct.unpack_from("<IIQQ16xQ", image, entry)
        else:
            kind, offset, address, size, flags = struct.unpack_from("<III8xII", image, entry)
        yield Segment(kind, flags, address, size, offset, entry + (4 if wide else 24))


def section(image: bytes, name: str) -> bytes:
    """The contents of one section of a 32-bit file."""
    table, stride, count, names_index = struct.unpack_from("<32xI10xHHH", image)
    headers = [struct.unpack_from("<I12xII", image, table + stride * i) for i in range(count)]
    names = headers[names_index][1]
    for name_offset, start, size in headers:
        if image.startswith(name.encode() + b"\0", names + name_offset):
            return image[start : start + size]
    raise KeyError(name)
