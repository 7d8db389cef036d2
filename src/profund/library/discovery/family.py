"""A family in the making: aligning segments to its profile, and building a profile from them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from pyhmmer.easel import DigitalMSA, DigitalSequence
from pyhmmer.plan7 import Background, Builder

from profund.arrays import Array, Ints
from profund.jit import kernel
from profund.residues import Packed
from profund.search.gapped import UNIT, best_score, stripe_profile, trace, widened
from profund.search.profiles import AMINO, TO_EASEL
from profund.search.scoring import BLOSUM62
from profund.search.segments import SEGMENT, UNITS_PER_BIT

_MAX_ROWS, _MAX_INSERTION, _MIN_MEMBER_BITS = 250, 20, 12
_LONG, _SAMPLED_COLUMNS = 100, 48  # shorter profiles are held to more bits in each column
_GAP = AMINO.symbols.index("-")
_ROUGH_CALIBRATION = {"EmN": 40, "EvN": 5, "EvL": 20, "EfN": 20, "EfL": 20}


@dataclass(frozen=True)
class Family:
    seed: Array
    """The one SEGMENT that it grew from."""
    scores: Ints
    """(columns, SYMBOLS), in 1 / UNITS_PER_BIT bits."""
    members: Array
    """SEGMENT records."""


def from_sequence(proteins: Packed, protein: int, start: int, end: int, members: Array) -> Family:
    """A family whose profile is BLOSUM62 along one segment."""
    first = proteins.starts[protein]
    scores = BLOSUM62[proteins.codes[first + start : first + end]].astype(np.int16) * UNIT
    seed = np.array([(protein, start, end, 0, len(scores), 0)], SEGMENT)
    return Family(seed, widened(scores), members)


def build_profile(family: Family, proteins: Packed, *, final: bool) -> Any:
    """HMMER's profile of the members. Only a `final` one has all its E-value parameters fitted."""
    members = family.members
    if len(members) > _MAX_ROWS:
        members = members[np.linspace(0, len(members) - 1, _MAX_ROWS).astype(int)]
    members = np.concatenate([family.seed, members])
    rows = _stack(stripe_profile(family.scores), len(family.scores), members, *proteins)
    if not len(rows):
        return None
    settings = {} if final else dict(_ROUGH_CALIBRATION)
    columns = np.flatnonzero((rows != _GAP).mean(axis=0) >= 0.5)
    if len(columns) >= _LONG:
        # HMMER's search for the weight of the counts is nearly all of its time. A sample will do.
        sample = rows[:, columns[np.linspace(0, len(columns) - 1, _SAMPLED_COLUMNS).astype(int)]]
        trial = _build(sample, esigma=1e-3, **_ROUGH_CALIBRATION)
        settings["effective_number"] = trial.nseq_effective
    return _build(rows, **settings)


def _build(rows: Ints, **settings: Any) -> Any:
    sequences = [
        DigitalSequence(AMINO, name=str(i), sequence=row.copy()) for i, row in enumerate(rows)
    ]
    alignment = DigitalMSA(alphabet=AMINO, name="family", sequences=sequences)
    # Every row is a local alignment: what it lacks at the ends is unseen, not deleted.
    return Builder(AMINO, fragthresh=1.0, **settings).build_msa(alignment, Background(AMINO))[0]


@kernel
def _stack(profile: Ints, columns: int, members: Array, codes: Ints, starts: Ints) -> Ints:
    """The members' alignments to the profile as one multiple alignment, in Easel's codes."""
    paths = []
    room = np.zeros(columns, np.int64)  # for insertions before each column
    for member in members:
        first = starts[member["protein"]] + member["start"]
        residues = codes[first : first + member["end"] - member["start"]]
        score, row = best_score(profile, residues)
        if score >= _MIN_MEMBER_BITS * UNITS_PER_BIT:
            path = trace(profile, residues[: row + 1], score)
            for i in range(len(path) - 1):
                inserted = min(path[i, 1] - path[i + 1, 1] - 1, _MAX_INSERTION)
                room[path[i, 0]] = max(room[path[i, 0]], inserted)
            paths.append((first, path))
    places = np.cumsum(room + 1) - 1
    rows = np.full((len(paths), places[-1] + 1), _GAP, np.uint8)
    for row, (first, path) in enumerate(paths):
        for i in range(len(path)):
            inserted = path[i, 1] - path[i + 1, 1] - 1 if i + 1 < len(path) else 0
            for back in range(min(inserted, _MAX_INSERTION) + 1):
                rows[row, places[path[i, 0]] - back] = TO_EASEL[codes[first + path[i, 1] - back]]
    return rows
