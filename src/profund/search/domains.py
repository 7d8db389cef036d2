"""Profiles against proteins. What passes the filter goes to HMMER's own pipeline."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from pyhmmer.easel import DigitalSequence, DigitalSequenceBlock
from pyhmmer.plan7 import Pipeline

from profund.arrays import Array, Bools, Ints
from profund.residues import Packed, pack
from profund.search import profiles as layout
from profund.search.gapless import CEILING, blocks, gapless_scores
from profund.search.profiles import AMINO, THIRD_BITS, TO_EASEL, Profiles
from profund.search.scoring import mask_low_complexity
from profund.search.segments import alignment_scores, find_segments
from profund.workers import Workers

HIT = np.dtype(
    [
        ("protein", np.int32),
        ("family", np.int32),
        ("start", np.int32),
        ("end", np.int32),
        ("score", np.float32),
        ("evalue", np.float64),
    ]
)
"""Row numbers, the aligned residues (1-based, inclusive), and the bit score."""

FILTER_P = 0.002
"""The share of unrelated proteins that each profile's filter passes."""

# The later filters follow the P-value that a reported hit must have. Each has that P-value's
# multiplier, a floor and a ceiling, which for HMMER's two is their default.
_GAPPED_FILTER = (8000, 1e-3, 1.0)
_VITERBI_FILTER, _FORWARD_FILTER = (1e4, 3e-5, 1e-3), (20, 1e-9, 1e-5)


def passes_filter(profiles: Profiles, block: Ints, sequences: Packed) -> Bools:
    """(sequences, block). The threshold depends on the profile and the sequence's length alone.

    It is the gapless score at which HMMER's MSV filter, whose distribution each profile states,
    would give FILTER_P.
    """
    columns, statistics = profiles.lengths[block], profiles.statistics[block]
    lengths = np.diff(sequences.starts)[:, None]
    bits = statistics[:, layout.MSV_MU] - math.log(FILTER_P) / statistics[:, layout.MSV_LAMBDA]
    entry = np.log2(columns * (columns + 1) / 2) + 1
    flanks = 2 * np.log2((lengths + 3) / 3) - np.log2(lengths + 1) + 2 / math.log(2)
    scores = gapless_scores([profiles.columns(i) for i in block], sequences)
    return scores >= np.minimum(THIRD_BITS * (bits + entry + flanks), CEILING)


class _Search:
    """One set of proteins, searched with blocks of profiles."""

    def __init__(
        self, profiles: Profiles, sequences: Sequence[str], *, evalue: float, exhaustive: bool
    ) -> None:
        self.profiles, self.evalue, self.exhaustive = profiles, evalue, exhaustive
        packed = pack(sequences)
        self.masked = Packed(mask_low_complexity(packed), packed.starts)
        codes = np.split(TO_EASEL[packed.codes], packed.starts[1:-1])
        self.digital = [
            DigitalSequence(AMINO, name=str(row), sequence=codes[row])
            for row in range(len(sequences))
        ]

    def __call__(self, block: Ints) -> Array:
        if self.exhaustive:
            passed = np.ones((len(self.digital), len(block)), bool)
        else:
            passed = passes_filter(self.profiles, block, self.masked)
        size = len(self.profiles)
        pipeline = Pipeline(AMINO, Z=size, domZ=size, T=-math.inf, domT=-math.inf)
        hits: list[tuple[float, ...]] = []
        for index, rows in zip(block.tolist(), passed.T, strict=True):
            if rows.any():
                hits += self._rescore(pipeline, index, np.flatnonzero(rows))
        return np.array(hits, HIT)

    def _rescore(
        self, pipeline: "Pipeline[Any]", index: int, rows: Ints
    ) -> Iterator[tuple[float, ...]]:
        tau, slope = self.profiles.statistics[index, layout.FORWARD_TAU :].tolist()
        whole, each = self.profiles.cutoffs[index].tolist()
        if math.isnan(whole):
            whole = each = tau + math.log(len(self.profiles) / self.evalue) / slope
        if not self.exhaustive:
            # HMMER is slow, above all on biased compositions: spare it what cannot be reported.
            reportable = math.exp(-slope * max(whole - tau, 0))
            limit, pipeline.F2, pipeline.F3 = (
                min(max(reportable * margin, floor), ceiling)
                for margin, floor, ceiling in (_GAPPED_FILTER, _VITERBI_FILTER, _FORWARD_FILTER)
            )
            if limit < 1:  # a looser cut-off lets in what this could not tell from chance
                scores, limits = alignment_scores(self.profiles, index), np.full(len(rows), limit)
                rows = np.unique(find_segments(scores, self.masked, rows, limits)["protein"])
            if not len(rows):
                return
        targets = DigitalSequenceBlock(AMINO, [self.digital[row] for row in rows.tolist()])
        for hit in pipeline.search_hmm(self.profiles.hmm(index), targets):
            for domain in hit.domains:
                if hit.score >= whole and domain.score >= each:
                    span = domain.alignment.target_from, domain.alignment.target_to
                    yield int(hit.name), index, *span, domain.score, domain.i_evalue


def find_domains(
    profiles: Profiles,
    sequences: Sequence[str],
    workers: Workers,
    *,
    evalue: float,
    exhaustive: bool,
) -> Array:
    """HIT records that reach their profile's gathering cut-offs or, where it has none, `evalue`.

    E-values are for one protein against all the profiles, as in hmmscan.
    """
    search = _Search(profiles, sequences, evalue=evalue, exhaustive=exhaustive)
    lengths = profiles.lengths
    parts = workers.map(search, blocks(lengths), cost=lambda block: lengths[block[0]])
    return np.concatenate(list(parts))
