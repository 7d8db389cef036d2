"""The proteins in which families are sought."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from profund.arrays import Bools, Ints
from profund.library.discovery.plain_regions import coiled_coils, membrane_helices
from profund.library.discovery.relations import Relations
from profund.residues import UNKNOWN, Packed, pack
from profund.search.scoring import mask_low_complexity

MIN_PROTEINS = 3

_CLOSE_IDENTITY, _CLOSE_COVERAGE = 0.38, 0.85
_EXPLORED_SHARE = 0.45


class Searched(NamedTuple):
    rows: Ints
    sequences: Packed


class Corpus:
    """Proteins keep their row numbers. Only the `diverse` ones are searched, and found families."""

    def __init__(self, sequences: Sequence[str], relations: Relations) -> None:
        self.relations = relations
        present = relations.weights > 0
        self.fewest = MIN_PROTEINS if present.all() else MIN_PROTEINS - 1
        """How many proteins make a family. Two do, once close relatives are set aside."""
        self.proteins = pack(
            [s * keep for s, keep in zip(sequences, present.tolist(), strict=True)]
        )
        self.codes, self.starts = self.proteins
        self.lengths = np.diff(self.starts)
        self.masked = mask_low_complexity(self.proteins)
        self.masked[coiled_coils(self.codes)] = UNKNOWN
        self.telling: Bools = (self.masked != UNKNOWN) & ~membrane_helices(self.codes)
        self.weights = self._thin()
        self.diverse = np.flatnonzero(self.weights)

    def unexplored(self, claimed: Bools, *, every: int) -> Searched:
        """The diverse proteins with much left to claim, and one in `every` of the others."""
        left = np.diff(np.r_[0, np.cumsum(self.telling & ~claimed)][self.starts])[self.diverse]
        wanted = (left > _EXPLORED_SHARE * self.lengths[self.diverse]) | (self.diverse % every == 0)
        rows = self.diverse[wanted] if wanted.any() else self.diverse
        codes = np.concatenate([self.masked[self.span(row)] for row in rows.tolist()])
        return Searched(rows, Packed(codes, np.cumsum([0, *self.lengths[rows]])))

    def span(self, protein: int, start: int = 0, end: int | None = None) -> slice:
        """Where a protein, or a part of it, lies in the arrays that run over all residues."""
        first = self.starts[protein]
        return slice(first + start, self.starts[protein + 1] if end is None else first + end)

    def _thin(self) -> Ints:
        """Weights, after each protein has absorbed the close relatives that it wholly matches."""
        weights = self.relations.weights.copy()
        undecided = weights > 0
        for row in np.argsort(-weights, kind="stable")[: undecided.sum()].tolist():
            if undecided[row]:
                undecided[row] = False
                matches = self.relations.of(row)
                others, covered = matches["target"], matches["target_end"] - matches["target_start"]
                close = matches["identical"] >= _CLOSE_IDENTITY * covered
                close = others[
                    close & (covered >= _CLOSE_COVERAGE * self.lengths[others]) & undecided[others]
                ]
                weights[row] += weights[close].sum()
                weights[close], undecided[close] = 0, False
        return weights
