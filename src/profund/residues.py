"""Sequences as arrays of residue codes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from profund.arrays import Ints
from profund.proteins import ALPHABET

SYMBOLS = len(ALPHABET)
UNKNOWN = ALPHABET.index("X")

_TO_CODES = bytes.maketrans(ALPHABET.encode(), bytes(range(SYMBOLS)))


class Packed(NamedTuple):
    """Sequences end to end: number `i` is `codes[starts[i] : starts[i + 1]]`."""

    codes: Ints
    starts: Ints


def encode(sequence: str) -> Ints:
    """The position in `ALPHABET` of each residue of a normalised sequence."""
    return np.frombuffer(bytearray(sequence, "ascii").translate(_TO_CODES), np.uint8)


def pack(sequences: Sequence[str]) -> Packed:
    return Packed(encode("".join(sequences)), np.cumsum([0, *map(len, sequences)]))
