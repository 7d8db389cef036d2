"""Tokens, and the windows that fit a protein of any length to ESM-2."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from profund.arrays import Ints
from profund.proteins import ALPHABET
from profund.residues import encode

MAX_TOKENS = 1024  # the most that ESM-2 was trained on, with its two end marks
CONTEXT = 32  # residues that a window sees past each of its cuts

_START, _END = 0, 2
_TOKENS = np.array([4 + "LAGVSERTIDPKQNFYMHWCX".index(letter) for letter in ALPHABET], np.int64)


class Window(NamedTuple):
    tokens: Ints
    kept: slice
    """The tokens whose states count. Those of all windows make up the protein, in order."""


def windows(sequence: str) -> Iterator[Window]:
    length, room = len(sequence), MAX_TOKENS - 2
    count = 1 if length <= room else -(-length // (room - 2 * CONTEXT))
    tokens = _TOKENS[encode(sequence)]
    for start, stop in pairwise(length * i // count for i in range(count + 1)):
        first = max(start - CONTEXT, 0)
        seen = np.concatenate([[_START], tokens[first : stop + CONTEXT], [_END]])
        yield Window(seen, slice(start - first + 1, stop - first + 1))
