"""Domain composition: a protein as the vector of the families that it contains."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from profund.arrays import Array, Sparse
from profund.features.parts import in_parts
from profund.features.table import sparse_rows
from profund.library.base import Cutoff, Library, SegmentLibrary
from profund.predictions import Domain
from profund.search.domains import HIT
from profund.search.scoring import raw_score
from profund.workers import Workers


@dataclass(frozen=True)
class Preset:
    cutoff: Cutoff
    binary: bool = False


_P_BELOW_0_8 = -math.log(1 - 0.8)

PRESETS = {
    "sbase-a": Preset(Cutoff(_P_BELOW_0_8, 70, filter_nats=2)),
    "sbase-b": Preset(Cutoff(math.inf, 30, filter_nats=0)),
    "paper-b": Preset(Cutoff(_P_BELOW_0_8, 75, filter_nats=2), binary=True),
}
"""The papers' cut-offs for segment libraries. Their scored vectors hold raw scores."""


@dataclass(frozen=True)
class DomainSearch:
    """A protein's HIT records in a library."""

    library: Library
    cutoff: Cutoff = Cutoff()  # noqa: RUF009 (frozen)
    exhaustive: bool = False

    @property
    def key(self) -> str:
        return f"domains 3 {self.library.checksum} {self.cutoff} {self.exhaustive}"

    @property
    def dtype(self) -> np.dtype[Any]:
        return HIT

    @property
    def cost(self) -> float:
        filtered = 1.5e-6 if isinstance(self.library, SegmentLibrary) else 1.5e-5
        return 1 + self.library.columns * (2e-4 if self.exhaustive else filtered)

    def compute(self, sequences: Sequence[str], workers: Workers) -> Iterable[Array]:
        return in_parts(self._search, sequences, self.cost, workers)

    def _search(self, sequences: Sequence[str], workers: Workers) -> list[Array]:
        hits = self.library.search(sequences, workers, self.cutoff, exhaustive=self.exhaustive)
        hits.sort(order=["protein", "family", "start"])
        ends = np.searchsorted(hits["protein"], np.arange(1, len(sequences)))
        hits["protein"] = 0  # a cached record must not depend on its batch
        return np.split(hits, ends)

    def named(self, hits: Array) -> tuple[Domain, ...]:
        accessions, names = self.library.families.accessions, self.library.families.names
        return tuple(
            Domain(accessions[family], names[family], start or None, end or None, score, evalue)
            for _, family, start, end, score, evalue in hits.tolist()
        )

    def placed(self, hits: Array, *, overlaps: bool = False) -> tuple[Domain, ...]:
        """One protein's domains along its chain. With `overlaps`, the losers within a clan too."""
        if overlaps:
            return self.named(np.sort(hits[hits["end"] > 0], order="start"))
        return self.named(self.library.resolve(hits))

    def vectors(self, hits: Sequence[Array]) -> Sparse:
        """Each family's best score."""
        scores = [raw_score(h["score"]) if self.cutoff.score else h["score"] for h in hits]
        return sparse_rows([h["family"] for h in hits], scores, len(self.library.families))
