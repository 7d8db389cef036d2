"""Exact local alignment of two sequences (Smith-Waterman, in Farrar's striped layout).

The first sequence lies across the lanes: residue `i` is in lane `i // segments` of vector
`i % segments`. Each residue of the second makes one row. The kernels take int16 or int32 arrays.
"""

import numpy as np

from profund.arrays import Floats, Ints
from profund.jit import kernel
from profund.residues import SYMBOLS
from profund.search.scoring import BLOSUM62, GAP_EXTEND, GAP_OPEN
from profund.simd import (
    REGISTER_BYTES,
    add_saturating,
    fading_maximum,
    fold_maximum,
    greater_lanes,
    load,
    maximum,
    shift_in,
    splat,
    store,
)

UNIT = 8
"""Scores are whole numbers of 1/UNIT of a BLOSUM62 point."""
LANES = REGISTER_BYTES // 2

_OPEN, _EXTEND = (GAP_OPEN + GAP_EXTEND) * UNIT, GAP_EXTEND * UNIT
_PADDING = -1000  # the score in the lanes past the end of the sequence
_SUBSTITUTIONS = np.column_stack([BLOSUM62.astype(int) * UNIT, range(SYMBOLS)]).astype(np.int16)
_TRACE_CELLS = 1 << 21  # a larger matrix is recomputed in slabs while it is traced


def widened(scores: Ints) -> Ints:
    """A profile's int16 scores, as int32 if an alignment to it could saturate."""
    highest = scores.max(axis=1).clip(0).sum()
    return scores if highest < np.iinfo(np.int16).max else scores.astype(np.int32)


@kernel
def stripe_profile(scores: Ints) -> Ints:
    """(columns, symbols) scores as (symbols, cells), in striped order."""
    segments = max(-(-len(scores) // LANES), 1)
    striped = np.full((scores.shape[1], segments * LANES), _PADDING, scores.dtype)
    for column in range(len(scores)):
        cell = column % segments * LANES + column // segments
        for symbol in range(scores.shape[1]):
            striped[symbol, cell] = scores[column, symbol]
    return striped


@kernel
def stripe(codes: Ints) -> Ints:
    """A sequence as a striped BLOSUM62 profile, with one more row that holds its codes."""
    return stripe_profile(_SUBSTITUTIONS[codes])


@kernel
def adjust(striped: Ints, shifts: Floats, dtype: type[np.integer]) -> Ints:
    """The scores of `stripe` with one pair's `scoring.adjustments` added."""
    cells = striped.shape[1]
    steps = np.rint(shifts * UNIT).astype(np.int16)
    own = np.empty(cells, np.int16)
    for cell in range(cells):
        own[cell] = steps[0, np.uintp(max(striped[SYMBOLS, cell], 0))]
    profile = np.empty((SYMBOLS, cells), dtype)
    for symbol in range(SYMBOLS):
        scores, adjusted, step = striped[symbol], profile[symbol], steps[1, symbol]
        for cell in range(cells):
            adjusted[cell] = scores[cell] + own[cell] + step
    return profile


@kernel
def _sweep(profile: Ints, codes: Ints, best: Ints, gaps: Ints) -> tuple[int, int]:
    """Advance by one row for each code. Returns the top score and the first row that has it.

    `best` holds the score of the best alignment that ends in each cell, and `gaps` of the best that
    reaches the cell below by a gap. They have one row, which is overwritten, or a first row to
    start from and one more for each code.
    """
    cells = profile.shape[1]
    stride = cells if len(best) > 1 else 0
    zero, top = profile.dtype.type(0), np.zeros(1, profile.dtype)
    record, record_row = splat(zero, LANES), 0
    fade = min(cells // LANES * _EXTEND, np.iinfo(profile.dtype).max)  # across a whole lane
    for row in range(len(codes)):
        above, here, scores = row * stride, (row + 1) * stride, codes[row] * cells
        diagonal = shift_in(load(best, above + cells - LANES, LANES), splat(zero, 1))
        across = peak = splat(zero, LANES)
        for cell in range(0, cells, LANES):
            down = load(gaps, above + cell, LANES)
            score = maximum(add_saturating(diagonal, load(profile, scores + cell, LANES)), down)
            opened = maximum(score - _OPEN, 0)
            peak = maximum(peak, score)
            diagonal = load(best, above + cell, LANES)
            store(best, here + cell, maximum(score, across))
            store(gaps, here + cell, maximum(down - _EXTEND, opened))
            across = maximum(across - _EXTEND, opened)

        # A gap that leaves one lane goes on in the next, for as long as it improves on a cell.
        across = shift_in(across, splat(zero, 1))
        if greater_lanes(across, fade):
            across = fading_maximum(across, fade)
        for cell in range(0, cells, LANES):
            score = load(best, here + cell, LANES)
            if not greater_lanes(across, maximum(score - (_OPEN - _EXTEND), 0)):
                break
            store(best, here + cell, maximum(score, across))
            across = maximum(across - _EXTEND, 0)

        if greater_lanes(peak, record):
            store(top, 0, fold_maximum(peak, 1))
            record, record_row = splat(top[0], LANES), row
    return np.int64(top[0]), record_row  # type: ignore[return-value]


@kernel
def best_score(profile: Ints, codes: Ints) -> tuple[int, int]:
    """The top score, which saturates at the type's maximum, and the row where it ends."""
    state = np.zeros((2, 1, profile.shape[1]), profile.dtype)
    return _sweep(profile, codes, state[0], state[1])


@kernel
def trace(profile: Ints, codes: Ints, score: int) -> Ints:
    """The (first, second) positions of the matched residues, last pair first.

    `codes` must stop at the row where the best alignment ends, with that `score`. A saturated
    score has no path, and would be sought out of bounds.
    """
    cells = profile.shape[1]
    segments = cells // LANES
    place = np.array([i % segments * LANES + i // segments for i in range(cells)])
    slab = min(max(_TRACE_CELLS // cells, int(np.sqrt(len(codes)))), len(codes))
    starts = np.zeros((-(-len(codes) // slab), 2, 1, cells), profile.dtype)
    for i in range(1, len(starts)):
        for cell in range(cells):
            starts[i, 0, 0, cell], starts[i, 1, 0, cell] = starts[i - 1, :, 0, cell]
        _sweep(profile, codes[(i - 1) * slab : i * slab], starts[i, 0], starts[i, 1])

    best, gaps = (
        np.empty((slab + 1, cells), profile.dtype),
        np.empty((slab + 1, cells), profile.dtype),
    )
    pairs = np.empty((len(codes), 2), np.int64)
    count, row, column, first_row = 0, len(codes) - 1, -1, len(codes)
    in_gap = False
    while score > 0:
        if row < first_row:
            first_row = row // slab * slab
            for cell in range(cells):
                best[0, cell], gaps[0, cell] = starts[row // slab, :, 0, cell]
            _sweep(profile, codes[first_row : row + 1], best, gaps)
        here = row - first_row + 1
        if column < 0:
            column = 0
            while best[here, place[column]] != score:
                column += 1
        cell = place[column]
        if in_gap:  # `score` is that of `gaps` in this cell
            in_gap = gaps[here - 1, cell] - _EXTEND == score
            score += _EXTEND if in_gap else _OPEN
            row -= in_gap
            continue
        before = best[here - 1, place[column - 1]] if column else 0
        if before + profile[codes[row], cell] == score:
            pairs[count, 0], pairs[count, 1] = column, row
            count, row, column, score = count + 1, row - 1, column - 1, before
        elif gaps[here - 1, cell] == score:
            row, in_gap = row - 1, True
        else:
            column, score = column - 1, score + _OPEN
            while best[here, place[column]] != score:
                column, score = column - 1, score + _EXTEND
    return pairs[:count]
