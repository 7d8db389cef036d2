"""The features of a set of proteins, as learners receive them."""

from collections.abc import Mapping
from typing import Literal, TypeAlias

from profund.arrays import Floats, Ints, Sparse

Kind: TypeAlias = Literal["domains", "homologues", "embedding", "composition", "pairs", "pseaac"]

Features: TypeAlias = Mapping[Kind, Floats | Sparse]
"""One matrix of each kind, with a row for each protein.

`domains` (a column for each family) and `homologues` (bit scores, a column for each training
protein) are sparse; the others are dense.
"""


def select(features: Features, rows: Ints, *, training: Ints) -> Features:
    """The features of `rows`, as seen by a learner that is trained on the rows `training`."""
    return {
        kind: matrix[rows][:, training] if kind == "homologues" else matrix[rows]
        for kind, matrix in features.items()
    }
