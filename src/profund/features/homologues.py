"""Alignments to a fixed set of proteins, and the one definition of identity."""

import hashlib
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from profund.arrays import Array, Ints, Sparse
from profund.features.parts import in_parts
from profund.features.table import sparse_rows
from profund.search.scoring import bit_score
from profund.search.sequences import Limits, align
from profund.workers import Workers

HOMOLOGUE = np.dtype(
    [("target", np.int32), ("score", np.float32), ("identity", np.float32), ("mutual", bool)]
)
"""A row of the reference, the bit score, the identity, and whether the reverse is reported too.

Identity is the identical residues of the best local alignment over the length of the shorter
protein. It is 0 unless that alignment would have E < 0.01 in a search of a million residues, so it
belongs to the pair, whatever else is in the files. Equal sequences always have 1.
"""

_RELATED_EVALUE, _STANDARD_RESIDUES = 0.01, 1_000_000
_CHANCE_HITS = 100  # kept for each protein, so that one without a homologue still has a best hit
_FILTER_NATS = 2.4  # looser than in a plain search: a missed relative would leak across folds
_FILTER_SCALE = 160  # a filter of log(n / this) nats passes about ten of n unrelated proteins


@dataclass(frozen=True)
class HomologueSearch:
    reference: tuple[str, ...]

    @cached_property
    def key(self) -> str:
        digest = hashlib.sha256(" ".join(self.reference).encode()).hexdigest()
        return f"{type(self).__name__} 2 {digest}"

    @property
    def dtype(self) -> np.dtype[Any]:
        return HOMOLOGUE

    @property
    def cost(self) -> float:
        return 1 + 1e-5 * sum(map(len, self.reference))

    def compute(self, sequences: Sequence[str], workers: Workers) -> Iterable[Array]:
        return in_parts(self._search, sequences, self.cost, workers)

    def matrix(self, homologues: Sequence[Array], field: str) -> Sparse:
        """(proteins, reference) of "score" or "identity"."""
        columns, values = ([h[name] for h in homologues] for name in ("target", field))
        matrix = sparse_rows(columns, values, len(self.reference))
        matrix.eliminate_zeros()
        return matrix

    @cached_property
    def _lengths(self) -> Ints:
        return np.array([len(sequence) for sequence in self.reference])

    @cached_property
    def _limits(self) -> Limits:
        return Limits(
            evalue=_CHANCE_HITS * _STANDARD_RESIDUES / self._lengths.sum(),
            database_residues=_STANDARD_RESIDUES,
            traced_evalue=_RELATED_EVALUE,
            filter_nats=min(math.log(len(self.reference) / _FILTER_SCALE), _FILTER_NATS),
        )

    def _align(self, sequences: Sequence[str], workers: Workers) -> Array:
        return align(sequences, self.reference, self._limits, workers)

    def _search(self, sequences: Sequence[str], workers: Workers) -> Iterable[Array]:
        found = self._align(sequences, workers)
        own = np.array([len(sequence) for sequence in sequences])[found["query"]]
        theirs = self._lengths[found["target"]]
        records = np.zeros(len(found), HOMOLOGUE)
        records["target"], records["score"] = found["target"], bit_score(found["score"])
        # Judged against the longer protein, so that both directions agree.
        related = found["evalue"] * theirs / np.maximum(own, theirs) <= _RELATED_EVALUE
        records["identity"] = np.where(related, found["identical"] / np.minimum(own, theirs), 0)
        records["mutual"] = found["evalue"] * theirs / own <= self._limits.evalue
        each = np.split(records, np.searchsorted(found["query"], np.arange(1, len(sequences))))
        return map(self._with_copies, sequences, each)

    @cached_property
    def _rows(self) -> dict[str, list[int]]:
        rows: dict[str, list[int]] = {}
        for row, sequence in enumerate(self.reference):
            rows.setdefault(sequence, []).append(row)
        return rows

    def _with_copies(self, sequence: str, records: Array) -> Array:
        """A short or repetitive protein may not align even to itself."""
        copies = self._rows.get(sequence, [])
        records["identity"][np.isin(records["target"], copies)] = 1
        added = [(row, len(sequence), 1, True) for row in copies if row not in records["target"]]
        return np.concatenate([np.array(added, HOMOLOGUE), records])


@dataclass(frozen=True)
class SelfSearch(HomologueSearch):
    """The reference against itself, at half the cost: each protein meets those not before it.

    The order is that of `in_order`, in which the proteins are best given too.
    """

    @cached_property
    def in_order(self) -> list[str]:
        """The distinct sequences, shortest first."""
        return sorted(self._rows, key=lambda sequence: (len(sequence), sequence))

    def whole(self, homologues: Sequence[Array], field: str) -> Sparse:
        """(reference, reference), as a plain search gives it, from the results for `in_order`."""
        half = self.matrix(homologues, field)[self._ranks]
        mirrored = self.matrix([h[h["mutual"]] for h in homologues], field)[self._ranks].T
        return half.maximum(mirrored).tocsr()

    @cached_property
    def _rank_of(self) -> dict[str, int]:
        return {sequence: rank for rank, sequence in enumerate(self.in_order)}

    @cached_property
    def _ranks(self) -> Ints:
        return np.array([self._rank_of[sequence] for sequence in self.reference])

    def _align(self, sequences: Sequence[str], workers: Workers) -> Array:
        ranks = np.array([self._rank_of[sequence] for sequence in sequences])
        rows = np.flatnonzero(self._ranks >= ranks.min())
        found = align(sequences, [self.reference[row] for row in rows], self._limits, workers)
        found["target"] = rows[found["target"]]
        return found[self._ranks[found["target"]] >= ranks[found["query"]]]
