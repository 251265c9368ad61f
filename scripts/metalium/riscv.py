"""Counts the instructions that a function of a compute kernel issues, by following its code.

An SFPU instruction cannot steer the processor, so only RV32IM is carried out.
"""

import operator
import struct
from collections.abc import Callable

from . import elf

WORD = 0xFFFFFFFF
STACK, RETURN = 0xFFB00800, 0
REPLAY = 0x04


def _signed(value: int, bits: int = 32) -> int:
    return (value & (1 << bits) - 1) - (value >> bits - 1 & 1) * (1 << bits)


def _gather(word: int, *fields: tuple[int, int]) -> int:
    """The signed immediate whose bits are these (lowest bit, width), most significant first."""
    value = 0
    for low, width in fields:
        value = value << width | word >> low & (1 << width) - 1
    return _signed(value, sum(width for _, width in fields))


# By funct7 and funct3.
ARITHMETIC: dict[tuple[int, int], Callable[[int, int], int]] = {
    (0, 0): operator.add,
    (0, 1): lambda a, b: a << (b & 31),
    (0, 2): lambda a, b: _signed(a) < _signed(b),
    (0, 3): operator.lt,
    (0, 4): operator.xor,
    (0, 5): lambda a, b: a >> (b & 31),
    (0, 6): operator.or_,
    (0, 7): operator.and_,
    (1, 0): operator.mul,
    (32, 0): operator.sub,
    (32, 5): lambda a, b: _signed(a) >> (b & 31),
}
# By the upper bits of funct3. Its lowest negates.
BRANCHES = {0: operator.eq, 2: ARITHMETIC[0, 2], 3: operator.lt}


def _count_tensix(word: int) -> int:
    """A replay stands for a recorded run, unless it is the one that records."""
    instruction = word >> 2 | word << 30 & WORD
    replays = instruction >> 24 == REPLAY and not instruction & 1
    return instruction >> 4 & 63 if replays else 1


def count_instructions(image: bytes, entry: int, *arguments: int) -> int:
    """Memory reads as zero, but for the words that the function itself has stored."""
    code = next(part for part in elf.segments(image) if 0 <= entry - part.address < part.size)
    x = [0, RETURN, STACK, *[0] * 7, *arguments, *[0] * (22 - len(arguments))]
    memory: dict[int, int] = {}
    count, pc = 0, entry
    while pc != RETURN:
        (word,) = struct.unpack_from("<I", image, code.offset + pc - code.address)
        opcode, funct3, immediate = word & 127, word >> 12 & 7, _signed(word >> 20, 12)
        a, b = x[word >> 15 & 31], x[word >> 20 & 31]
        result, following = None, pc + 4
        # Tensix instructions take the encodings of compressed ones.
        count += 1 if word & 3 == 3 else _count_tensix(word)
        if opcode == 0x33:
            result = ARITHMETIC[word >> 25, funct3](a, b)
        elif opcode == 0x13:
            result = ARITHMETIC[word >> 25 if funct3 == 5 else 0, funct3](a, immediate & WORD)
        elif opcode in (0x17, 0x37):
            result = (word & ~0xFFF) + (pc if opcode == 0x17 else 0)
        elif opcode == 0x03:
            result = memory.get(a + immediate & WORD, 0)
        elif opcode == 0x23:
            memory[a + _gather(word, (25, 7), (7, 5)) & WORD] = b
        elif opcode == 0x63 and BRANCHES[funct3 >> 1](a, b) != funct3 & 1:
            following = pc + 2 * _gather(word, (31, 1), (7, 1), (25, 6), (8, 4))
        elif opcode == 0x6F:
            result = following
            following = pc + 2 * _gather(word, (31, 1), (12, 8), (20, 1), (21, 10))
        elif opcode == 0x67:
            result, following = following, a + immediate & WORD
        if result is not None and word >> 7 & 31:
            x[word >> 7 & 31] = result & WORD
        pc = following
    return count
