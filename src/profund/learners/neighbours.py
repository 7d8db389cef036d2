"""Each class's most similar member: the rule behind `nearest` and `best-hit`."""

import numpy as np
from scipy import sparse

from profund.arrays import Bools, Floats, Ints, Sparse


def closest_members(
    similarity: Sparse, labels: Bools, *, themselves: Ints | None = None
) -> tuple[Floats, Ints]:
    """For each protein and class, the highest similarity to a member, and that member.

    `similarity` has a column for each row of `labels`. Of equally similar members the first wins,
    and where none is similar at all the answer is 0 and -1. `themselves` gives each protein's own
    column, to be passed over.
    """
    pairs = similarity.tocoo()
    counted = pairs.data > 0
    if themselves is not None:
        counted &= pairs.col != themselves[pairs.row]
    pair, column = sparse.csr_array(labels)[pairs.col[counted]].tocoo().coords
    row, member, value = (part[counted][pair] for part in (pairs.row, pairs.col, pairs.data))

    highest = np.zeros((similarity.shape[0], labels.shape[1]))
    np.maximum.at(highest, (row, column), value.astype(float))
    best = value == highest[row, column]
    first = np.full(highest.shape, len(labels))
    np.minimum.at(first, (row[best], column[best]), member[best].astype(first.dtype))
    return highest, np.where(highest > 0, first, -1)
