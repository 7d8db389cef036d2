"""Quick gapped matches of a profile, with fixed gap costs and an allowance for composition."""

import numpy as np

from profund.arrays import Array, Floats, Ints
from profund.jit import kernel
from profund.residues import SYMBOLS, UNKNOWN, Packed
from profund.search.gapped import UNIT, best_score, stripe_profile, trace, widened
from profund.search.profiles import THIRD_BITS, Profiles
from profund.search.scoring import expected_hits

SEGMENT = np.dtype(
    [
        ("protein", np.int32),
        ("start", np.int32),
        ("end", np.int32),
        ("first_column", np.int32),
        ("stop_column", np.int32),
        ("evalue", np.float32),
    ]
)
"""Residues of a protein and the columns that they match, from 0 with the ends excluded."""

UNITS_PER_BIT = 2 * UNIT


def alignment_scores(profiles: Profiles, index: int) -> Ints:
    """A profile as `find_segments` takes it: (columns, SYMBOLS), in 1 / UNITS_PER_BIT bits."""
    scores = np.rint(profiles.columns(index) * (UNITS_PER_BIT / THIRD_BITS)).astype(np.int16)
    scores[:, UNKNOWN] = -UNIT
    return widened(scores)


@kernel
def find_segments(scores: Ints, searched: Packed, rows: Ints, limits: Floats) -> Array:
    """Every match in some rows, up to each row's limit on the E-value of that pair alone."""
    profile = stripe_profile(scores)
    found = []
    for row, limit in zip(rows, limits):  # noqa: B905 (Numba has no strict)
        residues = searched.codes[searched.starts[row] : searched.starts[row + 1]].copy()
        while True:
            score, last = best_score(profile, residues)
            if score <= 0 or expected_hits(score / UNIT, len(scores), len(residues)) > limit:
                break
            path = trace(profile, residues[: last + 1], score)
            first, stop = path[-1, 0], path[0, 0] + 1
            raw = (score - _bias(scores[first:stop], residues[path[:, 1]])) / UNIT
            expected = expected_hits(raw, len(scores), len(residues))
            if expected <= limit:
                found.append((row, path[-1, 1], last + 1, first, stop, expected))
            residues[path[-1, 1] : last + 1] = UNKNOWN

    segments = np.zeros(len(found), SEGMENT)
    for segment, values in zip(segments, found):  # noqa: B905 (Numba has no strict)
        segment["protein"], segment["start"], segment["end"] = values[:3]
        segment["first_column"], segment["stop_column"], segment["evalue"] = values[3:]
    return segments


@kernel
def _bias(columns: Ints, residues: Ints) -> float:
    """What these residues would score in any order, which is no sign of kinship."""
    odds = np.zeros(SYMBOLS, np.float32)
    for column in columns:
        for symbol in range(UNKNOWN):
            odds[symbol] += np.exp2(np.float32(column[symbol] / UNITS_PER_BIT))
    odds[UNKNOWN] = len(columns)
    return max(np.log2(odds / len(columns))[residues].sum(), 0.0) * UNITS_PER_BIT
