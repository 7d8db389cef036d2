"""Small pieces that several learners share."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from profund.arrays import Bools, Floats, Sparse

NO_DOMAIN = "no known domain"
NO_RESIDUES = "no known residues"
NO_EXAMPLES = "no training protein to compare with"

_CELLS = 2**21


def blocks(rows: int, width: int) -> Iterator[slice]:
    """Runs of rows few enough that an array with `width` cells for each stays small."""
    step = max(1, _CELLS // max(1, width))
    return (slice(start, start + step) for start in range(0, rows, step))


def occupied(matrix: Floats | Sparse) -> Bools:
    """Which rows are not all zeros."""
    return np.asarray((matrix != 0).sum(axis=1) > 0)


def classes_present(labels: Bools) -> Bools:
    """Which classes have a member."""
    return np.asarray(labels.any(axis=0))


def classes_of_others(labels: Bools) -> Bools:
    """(proteins, classes). Whether a class still has a member once the protein is left out."""
    return labels.sum(axis=0) > labels


def unit_rows(matrix: Sparse) -> Sparse:
    unit = sparse.csr_array(matrix, dtype=float, copy=True)
    unit.eliminate_zeros()
    unit.data /= np.sqrt(unit.power(2).sum(axis=1)).repeat(np.diff(unit.indptr))
    return unit
