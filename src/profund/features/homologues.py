"""Alignments to a fixed set of proteins, and the one definition of identity."""

import hashlib
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from profund.arrays import Array, Sparse
from profund.features.table import sparse_rows
from profund.search.scoring import bit_score
from profund.search.sequences import Limits, align
from profund.workers import Workers

HOMOLOGUE = np.dtype([("target", np.int32), ("score", np.float32), ("identity", np.float32)])
"""A row of the reference, the bit score, and the identity.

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
        return f"homologues 2 {hashlib.sha256(' '.join(self.reference).encode()).hexdigest()}"

    @property
    def dtype(self) -> np.dtype[Any]:
        return HOMOLOGUE

    @property
    def cost(self) -> float:
        return 1 + 1e-5 * sum(map(len, self.reference))

    def compute(self, sequences: Sequence[str], workers: Workers) -> Iterable[Array]:
        lengths = np.array([len(sequence) for sequence in self.reference])
        limits = Limits(
            evalue=_CHANCE_HITS * _STANDARD_RESIDUES / lengths.sum(),
            database_residues=_STANDARD_RESIDUES,
            traced_evalue=_RELATED_EVALUE,
            filter_nats=min(math.log(len(lengths) / _FILTER_SCALE), _FILTER_NATS),
        )
        found = align(sequences, self.reference, limits, workers)
        query_lengths = np.array([len(sequence) for sequence in sequences])[found["query"]]
        shorter = np.minimum(query_lengths, lengths[found["target"]])
        records = np.zeros(len(found), HOMOLOGUE)
        records["target"], records["score"] = found["target"], bit_score(found["score"])
        # Judged against the longer protein, so that both directions agree.
        evalues = (
            found["evalue"]
            * lengths[found["target"]]
            / np.maximum(query_lengths, lengths[found["target"]])
        )
        records["identity"] = np.where(evalues <= _RELATED_EVALUE, found["identical"] / shorter, 0)
        parts = np.split(records, np.searchsorted(found["query"], np.arange(1, len(sequences))))
        return map(self._with_copies, sequences, parts)

    def matrix(self, homologues: Sequence[Array], field: str) -> Sparse:
        """(proteins, reference) of "score" or "identity"."""
        columns, values = ([h[name] for h in homologues] for name in ("target", field))
        matrix = sparse_rows(columns, values, len(self.reference))
        matrix.eliminate_zeros()
        return matrix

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
        unaligned = [(row, len(sequence), 1) for row in copies if row not in records["target"]]
        return np.concatenate([np.array(unaligned, HOMOLOGUE), records])
