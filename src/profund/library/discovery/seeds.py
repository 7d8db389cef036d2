"""Choosing the stretch of a protein that should found the next family."""

from typing import NamedTuple

import numpy as np

from profund.arrays import Array, Bools
from profund.library.discovery.corpus import MIN_PROTEINS, Corpus

MIN_COLUMNS = 30

_MIN_TELLING, _MIN_TELLING_SHARE = 25, 1 / 3
# Few relatives say little about borders, so a shallow family keeps only its best-conserved part.
_MAX_COLUMNS, _MAX_SHALLOW_COLUMNS, _SHALLOW = 450, 220, 6
_EDGE = 10  # alignments overrun a domain's border by about this much


class Seed(NamedTuple):
    priority: float
    protein: int
    start: int
    end: int
    matches: Array
    """Those that cover its middle."""


def is_telling(telling: Bools) -> bool:
    """Whether a stretch is more than a low-complexity run, a coiled coil or a membrane helix."""
    enough = max(_MIN_TELLING, _MIN_TELLING_SHARE * len(telling))
    return len(telling) >= MIN_COLUMNS and telling.sum() >= enough


def best_seed(corpus: Corpus, protein: int, free: Bools) -> Seed | None:
    """The free stretch that recurs most. It ends where half of the matches that cover it do."""
    matches, weights = corpus.relations.of(protein), corpus.relations.weights
    fewest = corpus.fewest if free.all() else MIN_PROTEINS
    if weights[protein] + weights[matches["target"]].sum() < fewest:
        return None
    starts, ends = matches["query_start"], matches["query_end"]
    votes = np.sqrt(weights[matches["target"]])  # near copies of one protein count for less
    steps = np.bincount(
        np.r_[starts + _EDGE, np.maximum(ends - _EDGE, starts + _EDGE)],
        np.r_[votes, -votes],
        len(free),
    )
    depth = np.sqrt(weights[protein]) + np.cumsum(steps)[: len(free)]
    telling = corpus.telling[corpus.span(protein)]

    seeds = []
    for first, stop in (
        np.flatnonzero(np.diff(free, prepend=False, append=False)).reshape(-1, 2).tolist()
    ):
        if stop - first < MIN_COLUMNS:
            continue
        worth = depth[first:stop] * telling[first:stop]
        peak = first + _best_window(worth, MIN_COLUMNS) + MIN_COLUMNS // 2
        covering = matches[(starts <= peak) & (peak < ends)]
        start, end = first, stop
        if len(covering):
            start = max(first, int(np.median(covering["query_start"])))
            end = min(stop, int(np.median(covering["query_end"])))
        longest = _MAX_COLUMNS if len(covering) >= _SHALLOW else _MAX_SHALLOW_COLUMNS
        if end - start > longest:
            start += _best_window(worth[start - first : end - first], longest)
            end = start + longest
        recurs = weights[protein] + weights[covering["target"]].sum() >= fewest
        if recurs and is_telling(telling[start:end]):
            # A protein's first family is worth more than its next, and a linker is worth little.
            priority = depth[peak] * (1 if free.all() else 0.5) * min((end - start) / 80, 1)
            seeds.append(Seed(float(priority), protein, start, end, covering))
    return max(seeds, key=lambda seed: seed.priority, default=None)


def _best_window(values: Array, width: int) -> int:
    sums = np.cumsum(np.r_[0, values])
    return int(np.argmax(sums[width:] - sums[:-width]))
