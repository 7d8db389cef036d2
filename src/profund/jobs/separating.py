"""Keeping relatives apart: removing them, or keeping them in one fold."""

from dataclasses import dataclass

import numpy as np

from profund.arrays import Ints
from profund.dataset import Dataset
from profund.evaluation import protocols, splits
from profund.files.labels import LabelSource, read_maybe_labelled
from profund.files.sources import ProteinSource, require_proteins
from profund.jobs.computing import all_against_all
from profund.jobs.learning import as_dataset
from profund.proteins import Protein
from profund.runtime import DEFAULT_RUNTIME, Runtime


@dataclass(frozen=True)
class Reduction:
    proteins: tuple[Protein, ...]
    """Those kept, in input order."""
    dropped: int
    highest_identity: float
    """Between two that are kept, as a fraction."""


@dataclass(frozen=True)
class Split:
    proteins: tuple[Protein, ...]
    folds: Ints
    """Each protein's, counted from 0."""
    clustering: splits.Clustering
    highest_identity: float
    """Between proteins of different folds, as a fraction."""


def reduce(
    proteins: ProteinSource, *, identity: float = 20, runtime: Runtime = DEFAULT_RUNTIME
) -> Reduction:
    """As many proteins as can be kept with no two over `identity` percent."""
    protocols.check_limits(identity)
    records = require_proteins(proteins)
    identities = all_against_all(records, runtime)[1]
    kept = splits.reduce(identities, np.float32(identity / 100))
    highest = splits.highest_identity(identities[kept][:, kept], np.arange(len(kept)))
    return Reduction(tuple(records[row] for row in kept), len(records) - len(kept), highest)


def split(
    proteins: ProteinSource | Dataset,
    labels: LabelSource | None = None,
    *,
    identity: float = protocols.IDENTITY,
    folds: int = protocols.FOLDS,
    runtime: Runtime = DEFAULT_RUNTIME,
) -> Split:
    """Folds of even size and classes, in which proteins over `identity` percent stay together."""
    protocols.check_limits(identity, folds)
    if labels is None and not isinstance(proteins, Dataset):
        proteins = read_maybe_labelled(proteins)
    if labels is None and not isinstance(proteins, Dataset):
        records, classes = tuple(require_proteins(proteins)), None
    else:
        dataset = as_dataset(proteins, labels)
        records, classes = dataset.proteins, dataset.labels
    identities = all_against_all(records, runtime)[1]
    clustering = protocols.find_clusters(identities, identity, folds)
    numbers = splits.assign_folds(clustering.numbers, classes, folds)
    return Split(records, numbers, clustering, splits.highest_identity(identities, numbers))
