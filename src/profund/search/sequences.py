"""Protein against protein."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, starmap
from typing import NamedTuple

import numpy as np

from profund.arrays import Array, Bools, Floats, Ints
from profund.jit import kernel
from profund.residues import Packed, pack
from profund.search.gapped import UNIT, adjust, best_score, stripe, trace
from profund.search.scoring import (
    adjustments,
    compositions,
    expected_hits,
    mask_low_complexity,
)
from profund.search.seeded import Side, passing, prepare
from profund.workers import Workers

ALIGNMENT = np.dtype(
    [
        ("query", np.int32),
        ("target", np.int32),
        ("score", np.float32),
        ("evalue", np.float64),
        ("length", np.int32),
        ("identical", np.int32),
        ("mismatches", np.int32),
        ("gaps", np.int32),
        ("query_start", np.int32),
        ("query_end", np.int32),
        ("target_start", np.int32),
        ("target_end", np.int32),
    ]
)
"""Row numbers, the raw score, and the rest of BLAST's columns (1-based, inclusive)."""

EXHAUSTIVE = -math.inf

_SATURATED = np.iinfo(np.int16).max
_TILE = 6000  # sequences on each side of what is filtered at once
_PAIRS_AT_ONCE, _TASK_CELLS, _CELLS_PER_PAIR = 10**6, 10**8, 10_000
_FILTER_SHARE, _USUAL_LENGTH, _STRICTEST_EVALUE, _MOST_NATS = 0.24, 300, 0.01, 4.5


@dataclass(frozen=True)
class Limits:
    """Which alignments a search reports."""

    evalue: float
    database_residues: int
    """The size of search that E-values are stated for."""
    score: float = 0.0
    traced_evalue: float = math.inf
    """Weaker alignments get a score and an E-value only, and zeros for the rest."""
    filter_nats: float | None = None
    """How far above log(m * n) a pair's ungapped score must be. EXHAUSTIVE lets all through."""

    @property
    def nats(self) -> float:
        """Unless it is given, the filter is stricter the rarer a reported score must be.

        That has an end: a long alignment can be far beyond chance though no short piece of it is.
        """
        if self.filter_nats is not None:
            return self.filter_nats
        rarity = self.database_residues / _USUAL_LENGTH / max(self.evalue, _STRICTEST_EVALUE)
        return min(_FILTER_SHARE * math.log(rarity), _MOST_NATS)


class _Pool(NamedTuple):
    """Distinct sequences, longest first.

    A pair is always aligned with its earlier member first, so the result is the same whichever of
    the two is the query, and whatever else is searched.
    """

    codes: Ints
    starts: Ints
    masked: Ints
    compositions: Floats


def align(
    queries: Sequence[str], targets: Sequence[str], limits: Limits, workers: Workers
) -> Array:
    """Each pair's best local alignment, as ALIGNMENT records by query and then by score."""
    distinct = sorted({*queries, *targets} - {""}, key=lambda s: (-len(s), s))
    packed = pack(distinct)
    masked = mask_low_complexity(packed)
    pool = _Pool(*packed, masked, compositions(Packed(masked, packed.starts)))
    place = {sequence: i for i, sequence in enumerate(distinct)}
    query_places, target_places = (
        np.array([place.get(s, -1) for s in side], np.int64) for side in (queries, targets)
    )
    sides = (np.unique(places[places >= 0]) for places in (query_places, target_places))
    fewer, more = sorted(sides, key=len)  # the larger side fills the filter's lanes better
    found = _search(pool, fewer, more, limits, workers)
    found = _to_rows(np.concatenate([found, _mirrored(found)]), query_places, target_places)

    lengths = np.diff(pool.starts)[target_places[found["target"]]]
    found["evalue"] *= limits.database_residues / lengths
    found = found[found["evalue"] <= limits.evalue]
    return found[np.lexsort((found["target"], -found["score"], found["query"]))]


def _search(pool: _Pool, rows: Ints, columns: Ints, limits: Limits, workers: Workers) -> Array:
    """Alignments between places in the pool, each pair once. E-values are for the pair alone."""
    lengths = np.diff(pool.starts)
    symmetric = np.array_equal(rows, columns)
    row_groups, column_groups = (
        np.array_split(side, -(-len(side) // _TILE)) if len(side) else []
        for side in (rows, columns)
    )
    heights, widths = ([lengths[g].sum() for g in side] for side in (row_groups, column_groups))
    cells = np.outer(heights, widths)
    if symmetric:
        cells = np.triu(cells) - np.diag(cells.diagonal()) / 2
    if not cells.size:
        workers.advance(1)

    def prepared(members: Ints) -> Side:
        sequences = [pool.masked[pool.starts[i] : pool.starts[i + 1]] for i in members]
        return prepare(sequences, limits.nats, workers.share(0))

    found, filtered = [np.zeros(0, ALIGNMENT)], limits.nats != EXHAUSTIVE
    for i, some in enumerate(row_groups):
        side = prepared(some) if filtered else None
        for j in np.flatnonzero(cells[i]).tolist():
            others, diagonal = column_groups[j], symmetric and i == j
            stage = workers.share(cells[i, j] / cells.sum() / (1 + filtered))
            if side is None:
                passed = np.ones((len(some), len(others)), bool)
            else:
                passed = passing(side, None if diagonal else prepared(others), stage)
            for row, column, share in _pairs(np.triu(passed) if diagonal else passed):
                found += _align_pairs(pool, some[row], others[column], limits, stage.share(share))
    everything = np.concatenate(found)
    # Two proteins that are both queries and targets meet twice.
    keys = everything["query"] * np.int64(len(lengths)) + everything["target"]
    return everything[np.unique(keys, return_index=True)[1]]


def _pairs(passed: Bools) -> Iterator[tuple[Ints, Ints, float]]:
    """The rows and columns of the true cells in lots that fit in memory, and each lot's share."""
    lots = np.count_nonzero(passed) // _PAIRS_AT_ONCE + 1
    for lot in range(lots):
        row, column = np.divmod(np.flatnonzero(passed[lot::lots]), passed.shape[1])
        yield lot + row * lots, column, 1 / lots


def _align_pairs(
    pool: _Pool, some: Ints, others: Ints, limits: Limits, workers: Workers
) -> Iterator[Array]:
    lengths = np.diff(pool.starts)
    keys = np.unique(np.minimum(some, others) * len(lengths) + np.maximum(some, others))
    first, second = np.divmod(keys, len(lengths))
    work = np.cumsum(lengths[first] * lengths[second] + _CELLS_PER_PAIR) // _TASK_CELLS
    edges = np.flatnonzero(np.diff(work, prepend=-1, append=-1))
    per_residue = np.array([limits.evalue, limits.traced_evalue]) / limits.database_residues

    def run(task: slice) -> Array:
        found = np.zeros(task.stop - task.start, ALIGNMENT)
        found["query"], found["target"] = first[task], second[task]
        return found[_rescore(pool, found, limits.score, *per_residue)]

    return workers.map(run, list(starmap(slice, pairwise(edges))))


@kernel
def _rescore(pool: _Pool, pairs: Array, least: float, kept: float, traced: float) -> Array:
    """Fill in the pairs that score above `least` with an E-value for each residue below `kept`."""
    passed = np.zeros(len(pairs), np.bool_)
    striped, current = stripe(pool.masked[:0]), -1
    for i, pair in enumerate(pairs):
        a, b = pair["query"], pair["target"]
        first = pool.masked[pool.starts[a] : pool.starts[a + 1]]
        second = pool.masked[pool.starts[b] : pool.starts[b + 1]]
        if a != current:
            striped, current = stripe(first), a
        shifts = adjustments(pool.compositions[a], pool.compositions[b])
        profile = adjust(striped, shifts, np.int16)
        score, row = best_score(profile, second)
        wide = score == _SATURATED
        if wide:
            score, row = best_score(adjust(striped, shifts, np.int32), second)
        pair["score"] = score / UNIT
        pair["evalue"] = expected_hits(score / UNIT, len(first), len(second))
        passed[i] = pair["score"] > least and pair["evalue"] <= kept * len(first)
        if passed[i] and pair["evalue"] <= traced * len(first):
            if wide:
                path = trace(adjust(striped, shifts, np.int32), second[: row + 1], score)
            else:
                path = trace(profile, second[: row + 1], score)
            _describe(pair, path, pool.codes[pool.starts[a] :], pool.codes[pool.starts[b] :])
    return passed


@kernel
def _describe(pair: Array, path: Ints, first: Ints, second: Ints) -> None:
    pair["query_start"], pair["query_end"] = path[-1, 0] + 1, path[0, 0] + 1
    pair["target_start"], pair["target_end"] = path[-1, 1] + 1, path[0, 1] + 1
    pair["length"] = len(path)
    for i in range(len(path)):
        pair["identical"] += first[path[i, 0]] == second[path[i, 1]]
        for side in range(2 if i else 0):
            skipped = path[i - 1, side] - path[i, side] - 1
            pair["gaps"] += skipped > 0
            pair["length"] += skipped
    pair["mismatches"] = len(path) - pair["identical"]


def _mirrored(found: Array) -> Array:
    found = found[found["query"] != found["target"]]
    mirrored = found.copy()
    for end in ("", "_start", "_end"):
        mirrored[f"query{end}"], mirrored[f"target{end}"] = (
            found[f"target{end}"],
            found[f"query{end}"],
        )
    return mirrored


def _to_rows(found: Array, query_places: Ints, target_places: Ints) -> Array:
    """Turn places in the pool into row numbers, with a record for each row of a sequence."""
    for side, places in (("query", query_places), ("target", target_places)):
        rows = np.argsort(places, kind="stable")
        first, stop = (np.searchsorted(places[rows], found[side], end) for end in ("left", "right"))
        copies = stop - first
        found = np.repeat(found, copies)
        found[side] = rows[np.repeat(stop - np.cumsum(copies), copies) + np.arange(len(found))]
    return found
