"""Seeds: short words that related sequences tend to share, and an index of where they are.

A seed reads the residues under a spaced shape, in a reduced alphabet, until the word is rare
enough. So rare residues make short seeds, and all seeds are about equally common.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from profund.arrays import Ints
from profund.jit import kernel
from profund.proteins import AMINO_ACIDS
from profund.residues import Packed
from profund.search.scoring import BACKGROUND

PATTERNS = (
    ("LVIM C A G ST P FY W DN EQ KR H", (0, 1, 2, 3, 4, 5)),
    ("LVIM C A G ST P FYW EDNQ KR H", (0, 1, 3, 5, 6, 9)),
)
"""Groups of residues that count as one letter, and the offsets that are read."""

_NO_SEED = -1


class Seeds(NamedTuple):
    """Seed `i` occurs at the entries `bounds[i] : bounds[i + 1]`, in order of position."""

    bounds: Ints
    positions: Ints
    owners: Ints


def letters(groups: str) -> Ints:
    """Each amino acid's group."""
    numbers = {residue: i for i, group in enumerate(groups.split()) for residue in group}
    return np.array([numbers[residue] for residue in AMINO_ACIDS])


def index_seeds(sequences: Packed, pattern: int, bits: int) -> Seeds:
    """Words rarer than 2 ** -bits. Each sequence must end in ten unknown residues, or more."""
    return Seeds(*_index(*sequences, *_tree(pattern, bits), np.array(PATTERNS[pattern][1])))


@cache
def _tree(pattern: int, bits: int) -> tuple[Ints, int]:
    """For each (node, code), the next node, or _NO_SEED, or -2 - seed. Also how many seeds."""
    groups, offsets = PATTERNS[pattern]
    reduced = letters(groups)
    shares = np.bincount(reduced, BACKGROUND)
    levels, chances, nodes, seeds = [], np.ones(1), 1, 0
    for depth in range(len(offsets)):
        longer = np.outer(chances, shares)
        goes_on = (longer >= 2.0**-bits) & (depth + 1 < len(offsets))
        children = np.empty(longer.shape, np.int32)
        children[goes_on] = nodes + np.arange(goes_on.sum())
        children[~goes_on] = -2 - seeds - np.arange((~goes_on).sum())
        levels.append(np.pad(children[:, reduced], ((0, 0), (0, 1)), constant_values=_NO_SEED))
        chances, nodes, seeds = longer[goes_on], nodes + goes_on.sum(), seeds + (~goes_on).sum()
    return np.ascontiguousarray(np.vstack(levels)), int(seeds)


@kernel
def _index(
    codes: Ints, starts: Ints, tree: Ints, count: int, offsets: Ints
) -> tuple[Ints, Ints, Ints]:
    seeds = np.full(len(codes), _NO_SEED, np.int32)
    counts = np.zeros(count + 2, np.int64)
    for position in range(len(codes) - offsets[-1]):
        node = 0
        for offset in offsets:
            node = tree[node, codes[position + offset]]
            if node < 0:
                break
        if node != _NO_SEED:
            seeds[position] = -2 - node
            counts[seeds[position] + 2] += 1

    filled = np.cumsum(counts)  # filled[seed + 1] moves from the start of its entries to their end
    positions, owners = np.empty(filled[-1], np.int32), np.empty(filled[-1], np.int32)
    for owner in range(len(starts) - 1):
        for position in range(starts[owner], starts[owner + 1]):
            if seeds[position] != _NO_SEED:
                entry = filled[seeds[position] + 1]
                positions[entry], owners[entry] = position, owner
                filled[seeds[position] + 1] += 1
    return filled[:-1], positions, owners
