"""The filter for sequences: the best ungapped score in a window around each seed that two share.

The windows of one side take a byte lane each, and those of the other stream past them. Scores are
offset by -128, so that the saturating add also applies the floor of local alignment. Whether a pair
passes depends on those two sequences alone, and not on which is on which side.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from profund.arrays import Bools, Ints
from profund.jit import kernel
from profund.residues import UNKNOWN, Packed
from profund.search.scoring import BACKGROUND, ODDS, UNGAPPED_LAMBDA
from profund.search.seeds import PATTERNS, Seeds, index_seeds, letters
from profund.simd import (
    REGISTER_BYTES,
    add_saturating,
    aligned,
    greater_lanes,
    interleave,
    load,
    look_up,
    maximum,
    splat,
    store,
)
from profund.workers import Workers

WINDOW = 64
BEFORE_SEED = WINDOW // 2 - 2

_LANES, _STREAMED, _FLOOR = REGISTER_BYTES, 4, -128
_GAP = np.full(WINDOW - BEFORE_SEED, UNKNOWN, np.uint8)  # keeps a window to one sequence
_PARTS = 16  # tasks for each pattern

# A byte shuffle looks up 16 letters, and gives 0 for the unknown one.
LETTERS = np.append(letters("A C D E FY G H IV KR LM N P Q S T W"), 128).astype(np.uint8)
_MEMBERS = np.eye(16)[LETTERS[:UNKNOWN]] * BACKGROUND[:, None]
_MEMBERS /= _MEMBERS.sum(axis=0)
SCORES = np.zeros((LETTERS[UNKNOWN] + 1, 16), np.int8)
SCORES[:16] = np.rint(np.log(_MEMBERS.T @ ODDS @ _MEMBERS) / UNGAPPED_LAMBDA)


class Side(NamedTuple):
    """Sequences that are ready to be compared with others."""

    letters: Ints
    needed: Ints
    """A pair passes with the sum of its two members' scores."""
    seeds: tuple[Seeds, ...]


def prepare(sequences: Sequence[Ints], nats: float, workers: Workers) -> Side:
    """For a filter that passes ungapped scores `nats` above log(m * n)."""
    lengths = np.array([len(sequence) for sequence in sequences])
    codes = np.concatenate([_GAP, *(part for codes in sequences for part in (codes, _GAP))])
    spaced = Packed(codes, np.cumsum(np.r_[len(_GAP), lengths + len(_GAP)]))
    bits = min(max(round(7 + nats), 4), 11)  # a weaker match has only shorter words in common
    seeds = workers.map(lambda pattern: index_seeds(spaced, pattern, bits), range(len(PATTERNS)))
    needed = np.rint((np.log(lengths) + nats / 2) / UNGAPPED_LAMBDA).clip(0, 127)
    return Side(LETTERS[codes], needed.astype(np.int8), tuple(seeds))


def passing(rows: Side, columns: Side | None, workers: Workers) -> Bools:
    """(rows, columns). Without `columns`, the rows meet each other: read the upper triangle."""
    same, others = columns is None, columns or rows
    passed = np.zeros((len(rows.needed), len(others.needed)), bool)

    def run(task: int) -> None:  # threads only ever write True, so they need no lock
        scratch = aligned((2, WINDOW * _LANES), 0, np.uint8)
        _scan(rows, others, *divmod(task, _PARTS), same, scratch, passed)

    list(workers.map(run, range(len(PATTERNS) * _PARTS)))
    return passed


@kernel
def _scan(
    rows: Side, columns: Side, pattern: int, part: int, same: bool, scratch: Ints, passed: Bools
) -> None:
    streamed, laned = rows.seeds[pattern], columns.seeds[pattern]
    handicaps = np.zeros(_LANES, np.int8)
    for seed in range(part, len(streamed.bounds) - 1, _PARTS):
        start, stop = streamed.bounds[seed], streamed.bounds[seed + 1]
        end = laned.bounds[seed + 1] if start < stop else 0
        for block in range(laned.bounds[seed], end, _LANES):
            used = min(end - block, _LANES)
            owners = laned.owners[block : block + used]
            for lane in range(used):
                handicaps[lane] = -columns.needed[owners[lane]]
            windows = _gather(columns.letters, laned.positions[block : block + used], scratch)
            in_use = ~np.uint64(0) >> np.uint64(64 - used)
            for entry in range(start, block + used if same else stop, _STREAMED):
                tops = _score(windows, rows.letters, streamed.positions, entry, stop - 1)
                for i in range(min(_STREAMED, stop - entry)):
                    row = streamed.owners[entry + i]
                    margins = add_saturating(tops[i], load(handicaps, 0, _LANES))
                    lanes = greater_lanes(margins, rows.needed[row] + _FLOOR) & in_use
                    while lanes:
                        passed[row, owners[trailing_zeros(lanes)]] = True
                        lanes &= lanes - np.uint64(1)


@kernel
def _gather(letters: Ints, positions: Ints, scratch: Ints) -> Ints:
    """The windows as (WINDOW, lanes): each riffle moves one bit of the lane to the bottom."""
    source, target = scratch[0], scratch[1]
    for lane, position in enumerate(positions):
        store(source, lane * WINDOW, load(letters, position - BEFORE_SEED, WINDOW))
    half = WINDOW * _LANES // 2
    for _ in range(trailing_zeros(_LANES)):
        for i in range(0, half, _LANES):
            low, high = load(source, i, _LANES), load(source, half + i, _LANES)
            store(target, 2 * i, interleave(low, high))
        source, target = target, source
    return source


@kernel
def _score(
    windows: Ints, letters: Ints, positions: Ints, entry: int, last: int
) -> tuple[Any, Any, Any, Any]:
    """The best score of each lane against the windows of four entries."""
    at_a, at_b = positions[entry], positions[min(entry + 1, last)]
    at_c, at_d = positions[min(entry + 2, last)], positions[min(entry + 3, last)]
    a = b = c = d = top_a = top_b = top_c = top_d = splat(np.int8(_FLOOR), _LANES)
    for i in range(WINDOW):
        column, shift = load(windows, i * _LANES, _LANES), i - BEFORE_SEED
        a = _extend(a, letters[np.uintp(at_a + shift)], column)
        b = _extend(b, letters[np.uintp(at_b + shift)], column)
        c = _extend(c, letters[np.uintp(at_c + shift)], column)
        d = _extend(d, letters[np.uintp(at_d + shift)], column)
        top_a, top_b = maximum(top_a, a), maximum(top_b, b)
        top_c, top_d = maximum(top_c, c), maximum(top_d, d)
    return top_a, top_b, top_c, top_d


@kernel
def _extend(scores: Any, letter: int, column: Any) -> Any:
    return add_saturating(scores, look_up(load(SCORES, letter * 16, 16), column))
