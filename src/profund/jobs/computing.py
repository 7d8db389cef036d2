"""Features for proteins that are all in memory."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import itemgetter

from profund.arrays import Sparse
from profund.errors import DataError
from profund.features.batch import BATCH_RESIDUES, Batch, Step
from profund.features.homologues import SelfSearch
from profund.features.recipe import Featuriser
from profund.features.table import Features, stack
from profund.proteins import Protein, batches
from profund.runtime import Runtime

_ALIGNED_AT_ONCE = 2_000_000  # residues


@dataclass(frozen=True)
class _Each:
    featurisers: Sequence[Featuriser]

    def __call__(self, batch: Batch) -> list[Features]:
        return [featuriser(batch) for featuriser in self.featurisers]


def compute_features(
    featurisers: Sequence[Featuriser], proteins: Sequence[Protein], runtime: Runtime
) -> list[Features]:
    """What each featuriser makes of the proteins. Anything that they share is computed once."""
    step = Step([source for f in featurisers for source in f.sources], _Each(featurisers))
    parts = runtime.run("features", step, *_in_batches(proteins, BATCH_RESIDUES))
    return [stack(column) for column in zip(*parts, strict=True)]


def all_against_all(proteins: Sequence[Protein], runtime: Runtime) -> tuple[Sparse, Sparse]:
    """Square matrices of bit scores and of identities."""
    search = SelfSearch(tuple(protein.sequence for protein in proteins))
    if not any(search.reference):
        raise DataError("every record is empty")
    distinct = [Protein("", sequence) for sequence in search.in_order]
    step = Step([search], itemgetter(search))
    parts = runtime.run("alignments", step, *_in_batches(distinct, _ALIGNED_AT_ONCE))
    found = [homologues for part in parts for homologues in part]
    identity = search.whole(found, "identity")
    return search.whole(found, "score"), identity.maximum(identity.T)


def _in_batches(proteins: Sequence[Protein], size: int) -> tuple[Iterator[list[Protein]], int]:
    return batches(proteins, size), sum(len(protein.sequence) for protein in proteins)
