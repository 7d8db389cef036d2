"""Protein against protein."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from profund.arrays import Array, Floats, Ints
from profund.residues import Packed, pack
from profund.search.gapless import BLOCK, gapless_scores
from profund.search.gapped import UNIT, adjust, best_score, stripe, trace
from profund.search.scoring import (
    BLOSUM62,
    UNGAPPED_LAMBDA,
    adjustments,
    compositions,
    expected_hits,
    mask_low_complexity,
)
from profund.simd import kernel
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

FILTER_NATS = 4.0
"""A pair passes the filter if its ungapped score, in nats, is this far above log(m * n)."""
EXHAUSTIVE = -math.inf

_SATURATED = np.iinfo(np.int16).max
_TASK_CELLS, _TASK_PAIRS = 5e10, 2e6  # a task takes under a second, in little memory


@dataclass(frozen=True)
class Limits:
    """Which alignments a search reports."""

    evalue: float
    database_residues: int
    """The size of search that E-values are stated for."""
    score: float = 0.0
    traced_evalue: float = math.inf
    """Weaker alignments get a score and an E-value only, and zeros for the rest."""
    filter_nats: float = FILTER_NATS
    """Lower lets more pairs through the filter, and EXHAUSTIVE all."""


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


def _search(pool: _Pool, queries: Ints, targets: Ints, limits: Limits, workers: Workers) -> Array:
    """Alignments between places in the pool, each pair once. E-values are for the pair alone."""
    lengths = np.diff(pool.starts)
    symmetric = np.array_equal(queries, targets)
    sequences = np.split(pool.masked, pool.starts[1:-1])
    codes = np.concatenate([pool.masked[:0], *(sequences[i] for i in queries)])
    starts = np.concatenate([[0], np.cumsum(lengths[queries])])
    needed = (np.log(np.maximum(lengths, 1)) + limits.filter_nats / 2) / UNGAPPED_LAMBDA

    def first_query(block: int) -> int:
        return block if symmetric else 0

    def cells(block: int) -> int:
        return int(BLOCK * lengths[targets[block]] * (starts[-1] - starts[first_query(block)]))

    def candidates(block: int) -> Ints:
        members, rows = targets[block : block + BLOCK], queries[first_query(block) :]
        if limits.filter_nats == EXHAUSTIVE:
            passed = np.ones((len(rows), len(members)), bool)
        else:
            profiles = [BLOSUM62[sequences[i]] for i in members]
            scores = gapless_scores(profiles, Packed(codes, starts[first_query(block) :]))
            passed = scores >= needed[rows, None] + needed[members]
        row, lane = np.nonzero(passed)
        return np.minimum(rows[row], members[lane]) * len(lengths) + np.maximum(
            rows[row], members[lane]
        )

    def run(task: list[int]) -> Array:
        pairs = np.unique(np.concatenate([candidates(block) for block in task]))
        found = np.zeros(len(pairs), ALIGNMENT)
        found["query"], found["target"] = np.divmod(pairs, len(lengths))
        per_residue = np.array([limits.evalue, limits.traced_evalue]) / limits.database_residues
        return found[_rescore(pool, found, limits.score, *per_residue)]

    tasks: list[list[int]] = []
    load = 1.0
    for block in range(0, len(targets) if len(queries) else 0, BLOCK):
        if load >= 1:
            tasks, load = [*tasks, []], 0.0
        tasks[-1].append(block)
        share = max(cells(block) / _TASK_CELLS, BLOCK * len(queries) / _TASK_PAIRS)
        load += share * (1 if limits.filter_nats > 0 else 10)
    parts = workers.map(run, tasks, cost=lambda task: sum(map(cells, task)))
    found = np.concatenate([np.zeros(0, ALIGNMENT), *parts])
    # Two proteins that are both queries and targets meet twice.
    return found[np.unique(found["query"] * np.int64(len(lengths)) + found["target"], True)[1]]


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
