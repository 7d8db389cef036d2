"""Synthetic proteins whose features carry their classes, with every awkward case mixed in."""

import numpy as np
from scipy import sparse

from profund.learners.base import Examples


def synthetic(size=60, *, seed=0, multilabel=False, scored=False, awkward=True):
    """Four classes; if `awkward`, also classes of none, one and two, duplicates and empty rows."""
    rng = np.random.default_rng(seed)
    primary = rng.permutation(np.arange(size) % 4)
    labels = np.eye(7 if awkward else 4, dtype=bool)[primary]
    if multilabel:
        labels[:, :4] |= rng.random((size, 4)) < 0.2

    def fractions(width):
        tastes = rng.uniform(2, 5, (4, width))
        return np.array([rng.dirichlet(tastes[kind]) for kind in primary])

    dense = {"composition": fractions(6), "pairs": fractions(12), "pseaac": fractions(8)}
    domains = rng.random((size, 16)) < np.where(np.arange(16) % 4 == primary[:, None], 0.35, 0.04)
    domains = domains * (rng.uniform(70, 400, domains.shape) if scored else 1.0)
    bits = np.triu(rng.integers(20, 30, (size, size)) * (rng.random((size, size)) < 0.05), 1)
    if awkward:
        labels[0], labels[1:3] = np.arange(7) == 5, np.arange(7) == 6
        for matrix in (*dense.values(), domains):
            matrix[3], matrix[4] = 0, matrix[5]
    features = {
        **dense,
        "domains": sparse.csr_array(domains),
        "homologues": sparse.csr_array(bits + bits.T + 500 * np.eye(size)),
    }
    return Examples(features, labels, np.arange(size))


def examples_of(labels, **features):
    return Examples(features, np.array(labels, bool), np.arange(len(labels)))
