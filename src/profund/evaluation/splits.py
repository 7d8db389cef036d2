"""Keeping relatives apart: redundancy reduction, clusters and folds.

`identity` is always a symmetric sparse matrix of fractions, in which unrelated pairs are absent.
Its diagonal is ignored.
"""

import heapq
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import DisjointSet
from scipy.sparse.csgraph import connected_components

from profund.arrays import Bools, Floats, Ints, Sparse
from profund.errors import DataError, UsageError

NEAR_IDENTICAL = 0.9
"""Proteins this alike stay in one cluster, however large it grows."""


@dataclass(frozen=True)
class Clustering:
    """Groups of relatives, and what it took to keep them small."""

    numbers: Ints
    """Each protein's cluster, counted from 0."""
    cut_links: int
    """Pairs above the limit that ended in different clusters."""
    giant: int
    """The size of the largest cluster before any link was cut."""
    strongest_cut: float
    """The highest identity among the cut links, or 0."""

    def describe(self) -> str:
        sizes = np.bincount(self.numbers, minlength=1)
        outcome = f"{_count(np.count_nonzero(sizes), 'cluster')}, the largest of {sizes.max():,}"
        if not self.cut_links:
            return outcome
        return (
            f"{outcome}; relatives chained {self.giant:,} proteins into one cluster, so "
            f"{_count(self.cut_links, 'link')} of up to {self.strongest_cut:.0%} identity "
            "had to be cut"
        )


def reduce(identity: Sparse, limit: float | np.float32) -> Ints:
    """Rows to keep, in order, so that no two exceed `limit` and no other row could be added.

    The largest such set is NP-hard to find. Keeping the protein with the fewest remaining
    relatives, again and again, comes close.
    """
    links = _links(identity, limit).tocsr()
    relatives = np.split(links.indices, links.indptr[1:-1])
    degrees = np.diff(links.indptr)
    kept = degrees == 0
    undecided = ~kept
    queue = sorted((int(degrees[row]), int(row)) for row in np.flatnonzero(undecided))
    while queue:
        _, row = heapq.heappop(queue)
        if not undecided[row]:
            continue
        dropped = relatives[row][undecided[relatives[row]]]
        kept[row] = True
        undecided[row] = undecided[dropped] = False
        if dropped.size:
            touched = np.concatenate([relatives[other] for other in dropped])
            freed, losses = np.unique(touched[undecided[touched]], return_counts=True)
            degrees[freed] -= losses
            for entry in zip(degrees[freed].tolist(), freed.tolist(), strict=True):
                heapq.heappush(queue, entry)
    return np.flatnonzero(kept)


def cluster(identity: Sparse, limit: float | np.float32, *, largest: int) -> Clustering:
    """Join proteins above `limit`, cutting the weakest links of a cluster larger than `largest`."""
    links = sparse.triu(_links(identity, limit), format="coo")
    _, numbers = connected_components(links, directed=False)
    sizes = np.bincount(numbers, minlength=1)
    if sizes.max() > largest:
        numbers = _break_up(links, numbers, sizes[numbers] > largest, largest)
    cut = links.data[numbers[links.row] != numbers[links.col]]
    return Clustering(numbers, len(cut), int(sizes.max()), float(cut.max(initial=0)))


def assign_folds(clusters: Ints, labels: Bools | None, folds: int) -> Ints:
    """Each protein's fold, with whole clusters together and sizes and classes spread evenly."""
    if folds < 2:
        raise UsageError(f"expected at least 2 folds, found {folds}")
    _, numbers, sizes = np.unique(clusters, return_inverse=True, return_counts=True)
    if len(sizes) < folds:
        raise DataError(
            f"the proteins form only {_count(len(sizes), 'cluster')} of relatives, "
            f"too few for {folds} folds"
        )
    # Size is balanced as one more class, to which every protein belongs.
    everyone = np.ones((len(numbers), 1), bool)
    classes = sparse.csr_array(everyone if labels is None else np.hstack([everyone, labels]))
    membership = sparse.csr_array((np.ones(len(numbers)), (numbers, np.arange(len(numbers)))))
    counts = membership @ classes
    shares = counts.data / counts.sum(axis=0)[counts.indices]

    # Clusters that hold much of some class go first, while the rest can still make up for them.
    order = np.argsort(-np.maximum.reduceat(shares, counts.indptr[:-1]), kind="stable")
    spans = [slice(*ends) for ends in pairwise(counts.indptr.tolist())]
    loads = np.zeros((classes.shape[1], folds))
    chosen = np.empty(len(sizes), np.intp)
    for number in order.tolist():
        span = spans[number]
        held = counts.indices[span]
        # The fold that adds least to the chi-squared distance from an even spread.
        chosen[number] = fold = (shares[span, None] * loads[held]).sum(axis=0).argmin()
        loads[held, fold] += counts.data[span]
    return chosen[numbers]


def nearest_identity(identity: Sparse, groups: Ints) -> Floats:
    """Each protein's highest identity to a protein of another group, or 0."""
    pairs = identity.tocoo()
    across = groups[pairs.row] != groups[pairs.col]
    nearest = np.zeros(len(groups), np.result_type(pairs.dtype, np.float32))
    np.maximum.at(nearest, pairs.row[across], pairs.data[across])
    return nearest


def highest_identity(identity: Sparse, groups: Ints) -> float:
    """The highest identity between proteins of different groups, or 0."""
    return float(nearest_identity(identity, groups).max(initial=0))


def _links(identity: Sparse, limit: float | np.float32) -> Sparse:
    """The pairs of different proteins above `limit`, in coordinate format."""
    pairs = identity.tocoo()
    linked = (pairs.data > limit) & (pairs.row != pairs.col)
    ends = pairs.row[linked], pairs.col[linked]
    return sparse.coo_array((pairs.data[linked], ends), shape=pairs.shape)


def _break_up(links: Sparse, numbers: Ints, oversized: Bools, largest: int) -> Ints:
    """Join the oversized clusters' proteins anew, strongest link first, up to the size limit."""
    rows = np.flatnonzero(oversized).tolist()
    order = np.lexsort((links.col, links.row, -links.data))
    order = order[oversized[links.row[order]]]
    ends = zip(links.row[order].tolist(), links.col[order].tolist(), strict=True)
    pieces = DisjointSet(rows)
    for (one, other), inseparable in zip(ends, links.data[order] >= NEAR_IDENTICAL, strict=True):
        if inseparable or pieces.subset_size(one) + pieces.subset_size(other) <= largest:
            pieces.merge(one, other)
    renumbered = numbers.copy()
    renumbered[rows] = [len(numbers) + pieces[row] for row in rows]
    return np.unique(renumbered, return_inverse=True)[1]


def _count(number: int | np.integer, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
