"""How a model's features are made: as plain data to store, and as a function of proteins."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from profund.arrays import Floats, Sparse
from profund.errors import UsageError
from profund.features import composition
from profund.features.batch import Batch, Source
from profund.features.domains import PRESETS, DomainSearch
from profund.features.embedding import Embedder
from profund.features.homologues import HomologueSearch
from profund.features.pooling import lipid_sites
from profund.features.table import Features, Kind, sparse_rows
from profund.files.hits import HitTable
from profund.proteins import Protein


@dataclass(frozen=True, kw_only=True)
class Representation:
    """The settings of the features that have any."""

    cutoff: str | None = None
    """One of the papers' presets for a segment library: sbase-a, sbase-b or paper-b."""
    binary: bool = False
    """Domain vectors hold 1 in place of each score."""
    lag: int = 20
    """λ of pseudo amino acid composition."""
    weight: float = 0.05
    """Its w."""
    coupling: str | Sequence[Sequence[float]] = "chou"
    """Its J: a name or a 20 by 20 matrix."""

    def __post_init__(self) -> None:
        if self.cutoff is not None and self.cutoff not in PRESETS:
            raise UsageError(f"unknown cut-off {self.cutoff!r}: choose from {', '.join(PRESETS)}")
        if not math.isfinite(self.weight):
            raise UsageError(f"the weight must be a number, not {self.weight}")
        self.pseudo_composition([])  # fails now on a bad setting, not after an hour's search

    def pseudo_composition(self, sequences: Sequence[str]) -> Floats:
        return composition.pseudo_composition(
            sequences, lag=self.lag, weight=self.weight, coupling=self.coupling
        )


@dataclass(frozen=True)
class Stamp:
    """An encoder or a library: where it was, and the checksum that any copy has."""

    name: str
    checksum: str


@dataclass(frozen=True)
class Recipe:
    kinds: tuple[Kind, ...]
    representation: Representation
    encoder: Stamp | None = None
    library: Stamp | None = None
    """None when the domains, if any, come from the user's own table of hits."""
    families: tuple[str, ...] = ()
    """The columns of domain vectors that come from a table of hits."""
    reference: tuple[str, ...] = ()
    """The sequences that are the columns of `homologues`."""


@dataclass(frozen=True)
class Featuriser:
    """A recipe with the things that it names."""

    recipe: Recipe
    embedder: Embedder | None = None
    domains: DomainSearch | None = None
    hits: HitTable | None = None
    homologues: HomologueSearch | None = None

    @property
    def sources(self) -> list[Source]:
        return [source for source in (self.embedder, self.domains, self.homologues) if source]

    def __call__(self, batch: Batch) -> Features:
        return {kind: self._compute(kind, batch) for kind in self.recipe.kinds}

    def columns(self, kind: Kind) -> Sequence[str]:
        match kind:
            case "domains":
                return (
                    self.domains.library.families.accessions
                    if self.domains
                    else self.recipe.families
                )
            case "composition":
                return composition.COMPOSITION_COLUMNS
            case "pairs":
                return composition.PAIR_COLUMNS
            case "pseaac":
                return composition.pseudo_columns(self.recipe.representation.lag)
            case _:
                assert self.embedder
                return [f"e{i + 1}" for i in range(self.embedder.encoder.width)]

    def family_names(self) -> Sequence[str]:
        if self.domains:
            return self.domains.library.families.names
        assert self.hits
        names = {hit.family: hit.name for hits in self.hits.hits.values() for hit in hits}
        return [names.get(family, family) for family in self.recipe.families]

    def _compute(self, kind: Kind, batch: Batch) -> Floats | Sparse:
        settings = self.recipe.representation
        match kind:
            case "domains":
                if self.domains:
                    vectors = self.domains.vectors(batch[self.domains])
                else:
                    vectors = self._from_table(batch.proteins)
                if settings.binary or (settings.cutoff and PRESETS[settings.cutoff].binary):
                    vectors.data[:] = 1
                return vectors
            case "homologues":
                assert self.homologues
                return self.homologues.matrix(batch[self.homologues], "score")
            case "embedding":
                assert self.embedder
                return self.embedder.views(batch[self.embedder])
            case "traits":
                assert self.embedder
                traits = self.embedder.traits(batch[self.embedder])
                return np.hstack([traits, lipid_sites(batch.sequences)])
            case "composition":
                return composition.composition(batch.sequences)
            case "pairs":
                return composition.pair_composition(batch.sequences)
            case "pseaac":
                return settings.pseudo_composition(batch.sequences)

    def _from_table(self, proteins: Sequence[Protein]) -> Sparse:
        assert self.hits
        place = {family: column for column, family in enumerate(self.recipe.families)}
        known = [[hit for hit in self.hits.of(p.id) if hit.family in place] for p in proteins]
        columns = [np.array([place[hit.family] for hit in hits], np.intp) for hits in known]
        scored = self.hits.format != "interproscan"  # whose databases share no scale
        scores = [
            np.array([h.score if scored and (h.score or 0) > 0 else 1.0 for h in hits])
            for hits in known
        ]
        return sparse_rows(columns, scores, len(place))
