"""Proteins as a matrix of one representation."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from profund.arrays import Floats, Sparse
from profund.errors import UsageError
from profund.features.recipe import Featuriser, Representation
from profund.features.table import Kind
from profund.features.toolbox import Toolbox
from profund.files.matrices import write_matrix
from profund.files.sources import ProteinSource, require_proteins
from profund.files.streams import FilePath
from profund.jobs.computing import compute_features
from profund.proteins import Protein
from profund.runtime import DEFAULT_RUNTIME, Runtime

KINDS: tuple[Kind, ...] = ("domains", "composition", "pairs", "pseaac", "embedding")


@dataclass(frozen=True)
class FeatureMatrix:
    matrix: Floats | Sparse
    """Sparse for domains."""
    rows: tuple[str, ...]
    columns: tuple[str, ...]

    def save(self, path: FilePath | None) -> None:
        """As TSV, or as what the suffix names: `.npz`, `.svmlight`, `.csv`, `.parquet`."""
        write_matrix(path, self.matrix, self.rows, self.columns)


def featurise(
    proteins: ProteinSource,
    kind: str,
    *,
    representation: Representation | None = None,
    library: FilePath | None = None,
    hits: FilePath | None = None,
    encoder: FilePath | None = None,
    exhaustive: bool = False,
    runtime: Runtime = DEFAULT_RUNTIME,
) -> FeatureMatrix:
    """A row for every record. `kind` is one of KINDS; an embedding is the last layer's mean."""
    kinds = [known_kind(kind)]
    records = require_proteins(proteins)
    toolbox = Toolbox(library, hits, encoder, exhaustive, runtime.threads, runtime.device)
    featuriser = toolbox.for_training(kinds, representation or Representation(), records)
    return describe(featuriser, records, runtime)


def known_kind(kind: str) -> Kind:
    for known in KINDS:
        if known == kind:
            return known
    raise UsageError(f"unknown kind {kind!r}: choose from {', '.join(KINDS)}")


def describe(
    featuriser: Featuriser, proteins: Sequence[Protein], runtime: Runtime
) -> FeatureMatrix:
    (kind,) = featuriser.recipe.kinds
    matrix = compute_features([featuriser], proteins, runtime)[0][kind]
    if kind == "embedding":
        matrix = matrix[:, 0].astype(np.float32)
        matrix[[not protein.sequence for protein in proteins]] = 0
    ids = tuple(protein.id for protein in proteins)
    return FeatureMatrix(matrix, ids, tuple(featuriser.columns(kind)))
