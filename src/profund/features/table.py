"""The features of a set of proteins, as learners receive them."""

from collections.abc import Mapping, Sequence
from typing import Literal, TypeAlias

import numpy as np
from scipy import sparse

from profund.arrays import Floats, Ints, Sparse

Kind: TypeAlias = Literal[
    "domains", "homologues", "embedding", "traits", "composition", "pairs", "pseaac"
]

Features: TypeAlias = Mapping[Kind, Floats | Sparse]
"""One matrix of each kind, with a row for each protein.

`domains` (a column for each family) and `homologues` (bit scores, a column for each training
protein) are sparse; the others are dense. `embedding` is (proteins, views, width), and `traits`
comes with it.
"""


def select(features: Features, rows: Ints, *, training: Ints) -> Features:
    """The features of `rows`, as seen by a learner that is trained on the rows `training`."""
    return {
        kind: matrix[rows][:, training] if kind == "homologues" else matrix[rows]
        for kind, matrix in features.items()
    }


def sparse_rows(columns: Sequence[Ints], values: Sequence[Floats], width: int) -> Sparse:
    """A matrix from each row's columns and values. A repeated column keeps its greatest value."""
    rows = np.repeat(np.arange(len(columns)), [len(row) for row in columns])
    cells = rows * width + np.concatenate([rows[:0], *columns])
    data = np.concatenate([np.zeros(0, np.float32), *values], dtype=np.float32)
    order = np.lexsort((-data, cells))
    best = order[np.unique(cells[order], return_index=True)[1]]
    places = (place.astype(np.int32) for place in np.divmod(cells[best], max(width, 1)))
    return sparse.csr_array((data[best], tuple(places)), shape=(len(columns), width))


def stack(parts: Sequence[Features]) -> Features:
    """The rows of several batches, in order."""
    return {
        kind: sparse.vstack(matrices, format="csr")
        if sparse.issparse(first)
        else np.vstack(matrices)
        for kind, first in parts[0].items()
        for matrices in [[part[kind] for part in parts]]
    }
