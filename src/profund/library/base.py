"""Domain libraries: families, and the profiles or segments that find them."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from profund.arrays import Array, Ints
from profund.search.domains import HIT, find_domains
from profund.search.profiles import Profiles
from profund.search.scoring import bit_score
from profund.search.sequences import EXHAUSTIVE, Limits, align
from profund.workers import Workers

EVALUE = 0.005
"""The chance hits that a protein may expect from a whole library without gathering cut-offs."""

_SPARE_NATS = 1.1  # the filter can be stricter, since any one of its segments finds a family


@dataclass(frozen=True)
class Cutoff:
    """Which alignments to a segment count."""

    evalue: float = EVALUE
    score: float = 0.0
    """The raw score to exceed."""
    filter_nats: float | None = None
    """As in `Limits`. By default it follows the E-value."""


@dataclass(frozen=True)
class Families:
    accessions: tuple[str, ...]
    names: tuple[str, ...]
    clans: tuple[str, ...]
    """Families of one clan, unless it is "", compete for the residues of a protein."""

    def __post_init__(self) -> None:
        if not len(self.accessions) == len(self.names) == len(self.clans):
            raise ValueError("each family needs an accession, a name and a clan")

    def __len__(self) -> int:
        return len(self.accessions)


@dataclass(frozen=True, eq=False)
class Library(ABC):
    checksum: str
    """Identifies what the library finds. Models record it."""
    families: Families
    memberships: Ints
    """The family of each profile or segment."""

    def __post_init__(self) -> None:
        if not np.isin(self.memberships, np.arange(len(self.families))).all():
            raise ValueError("a profile or segment belongs to no family")

    @property
    @abstractmethod
    def columns(self) -> int:
        """The total length of its profiles or segments, to which search time is proportional."""

    @abstractmethod
    def _search(
        self, sequences: Sequence[str], workers: Workers, cutoff: Cutoff, exhaustive: bool
    ) -> Array:
        """HIT records whose `family` is the row of a profile or segment."""

    def search(
        self, sequences: Sequence[str], workers: Workers, cutoff: Cutoff, *, exhaustive: bool
    ) -> Array:
        """HIT records: each family's best at each place. A hit too weak to place has `end` 0."""
        hits = self._search(sequences, workers, cutoff, exhaustive)
        hits["family"] = self.memberships[hits["family"]]
        if len(self.memberships) == len(self.families) and hits["end"].all():
            return hits
        hits = hits[np.argsort(-hits["score"], kind="stable")]
        groups = hits["protein"].astype(np.int64) * len(self.families) + hits["family"]
        placed = np.flatnonzero(hits["end"])
        distinct = placed[list(_unopposed(hits[placed], groups[placed].tolist()))]
        return hits[np.union1d(distinct, np.unique(groups, return_index=True)[1])]

    def resolve(self, hits: Array) -> Array:
        """One protein's hits along the chain: within a clan, the best of any that overlap."""
        hits = hits[hits["end"] > 0]
        clans = [self.families.clans[family] or row for row, family in enumerate(hits["family"])]
        kept = hits[sorted(_unopposed(hits, clans))]
        return kept[np.argsort(kept["start"], kind="stable")]


@dataclass(frozen=True, eq=False)
class ProfileLibrary(Library):
    profiles: Profiles

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.profiles) != len(self.memberships):
            raise ValueError("each profile needs one family")

    @property
    def columns(self) -> int:
        return len(self.profiles.scores)

    def _search(
        self, sequences: Sequence[str], workers: Workers, cutoff: Cutoff, exhaustive: bool
    ) -> Array:
        return find_domains(
            self.profiles, sequences, workers, evalue=cutoff.evalue, exhaustive=exhaustive
        )


@dataclass(frozen=True, eq=False)
class SegmentLibrary(Library):
    """Sequence segments grouped into families, as in SBASE."""

    segments: tuple[str, ...]

    @property
    def columns(self) -> int:
        return sum(map(len, self.segments))

    def _search(
        self, sequences: Sequence[str], workers: Workers, cutoff: Cutoff, exhaustive: bool
    ) -> Array:
        nats = EXHAUSTIVE if exhaustive else cutoff.filter_nats
        if nats is None:
            nats = Limits(cutoff.evalue, self.columns).nats + _SPARE_NATS
        # The papers' cut-offs let in chance hits.
        traced = EVALUE if cutoff.score else cutoff.evalue
        limits = Limits(cutoff.evalue, self.columns, cutoff.score, traced, nats)
        found = align(sequences, self.segments, limits, workers)
        hits = np.zeros(len(found), HIT)
        hits["protein"], hits["family"] = found["query"], found["target"]
        hits["score"], hits["evalue"] = bit_score(found["score"]), found["evalue"]
        placed = found["evalue"] <= traced
        hits["start"], hits["end"] = found["query_start"] * placed, found["query_end"] * placed
        return hits


def _unopposed(hits: Array, groups: Sequence[object]) -> Iterator[int]:
    """The rows of hits that no better hit of their group overlaps by half of the shorter."""
    taken: dict[object, list[tuple[int, int]]] = {}
    spans = hits[["start", "end"]].tolist()
    for row in np.argsort(-hits["score"], kind="stable").tolist():
        start, end = spans[row]
        rivals = taken.setdefault(groups[row], [])
        if all(2 * (min(end, b) - max(start, a)) < min(end - start, b - a) for a, b in rivals):
            rivals.append((start, end))
            yield row
