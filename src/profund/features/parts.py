"""Cutting a search into parts, so that a stop loses only seconds of it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby

import numpy as np

from profund.arrays import Array
from profund.workers import Workers

PART_SECONDS = 8
FEWEST_RESIDUES = 50_000
"""In a part. Each one sets up the whole library or reference again."""


def part_residues(cost: float, threads: int) -> int:
    """`cost` is in microseconds for a residue."""
    return max(int(PART_SECONDS * 1e6 * threads / cost), FEWEST_RESIDUES)


def cut(sequences: Sequence[str], residues: int) -> list[list[str]]:
    """In order, into even parts of about `residues` at most."""
    ends = np.cumsum([len(sequence) + 1 for sequence in sequences])
    total = int(ends[-1]) if sequences else 0
    count = -(-total // residues)
    numbered = zip(((ends - 1) * count // max(total, 1)).tolist(), sequences, strict=True)
    return [[s for _, s in group] for _, group in groupby(numbered, lambda pair: pair[0])]


def in_parts(
    search: Callable[[Sequence[str], Workers], Iterable[Array]],
    sequences: Sequence[str],
    cost: float,
    workers: Workers,
) -> Iterator[Array]:
    for part in cut(sequences, part_residues(cost, workers.threads)):
        yield from search(part, workers.share(len(part) / len(sequences)))
