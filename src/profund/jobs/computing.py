"""Features for proteins that are all in memory."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from scipy import sparse

from profund.arrays import Sparse
from profund.errors import DataError
from profund.features.batch import BATCH_RESIDUES, Batch, Step
from profund.features.homologues import HomologueSearch
from profund.features.recipe import Featuriser
from profund.features.table import Features, stack
from profund.proteins import Protein, batches
from profund.runtime import Runtime

_CELLS_PER_BATCH = 1.6e13  # up to 4 million residues are one batch, which symmetry halves


@dataclass(frozen=True)
class _Each:
    featurisers: Sequence[Featuriser]

    def __call__(self, batch: Batch) -> list[Features]:
        return [featuriser(batch) for featuriser in self.featurisers]


@dataclass(frozen=True)
class _Matrices:
    search: HomologueSearch

    def __call__(self, batch: Batch) -> list[Sparse]:
        return [self.search.matrix(batch[self.search], name) for name in ("score", "identity")]


def compute_features(
    featurisers: Sequence[Featuriser], proteins: Sequence[Protein], runtime: Runtime
) -> list[Features]:
    """What each featuriser makes of the proteins. Anything that they share is computed once."""
    step = Step([source for f in featurisers for source in f.sources], _Each(featurisers))
    parts = runtime.run("features", step, *_in_batches(proteins, BATCH_RESIDUES))
    return [stack(column) for column in zip(*parts, strict=True)]


def all_against_all(proteins: Sequence[Protein], runtime: Runtime) -> tuple[Sparse, Sparse]:
    """Square matrices of bit scores and of identities."""
    search = HomologueSearch(tuple(protein.sequence for protein in proteins))
    if not (residues := sum(map(len, search.reference))):
        raise DataError("every record is empty")
    size = int(_CELLS_PER_BATCH / residues)
    parts = runtime.run(
        "alignments", Step([search], _Matrices(search)), *_in_batches(proteins, size)
    )
    bits, identity = (sparse.vstack(column, format="csr") for column in zip(*parts, strict=True))
    return bits, identity.maximum(identity.T)


def _in_batches(proteins: Sequence[Protein], size: int) -> tuple[Iterator[list[Protein]], int]:
    return batches(proteins, size), sum(len(protein.sequence) for protein in proteins)
