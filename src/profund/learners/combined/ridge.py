"""Kernel ridge regression, with the estimates that it makes for proteins left out of it."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg
from scipy.sparse.linalg import LinearOperator, cg

from profund.arrays import Bools, Floats, Ints
from profund.learners.combined.kernel import Placed, Weights, view_kernel
from profund.learners.common import blocks

LANDMARKS = 6000
"""Up to this many proteins the solution is exact. Past it, as many stand in for the rest."""

_MOST_CELLS = 6e8
_HELD_SHARE, _MOST_HELD = 0.07, 3000
_TOLERANCE, _MOST_STEPS = 3e-3, 100


@dataclass(frozen=True)
class Trial:
    """Estimates of some proteins' targets, each made without the other proteins of its group."""

    rows: Ints
    estimates: Floats
    groups: Ints
    """For every training protein."""


@dataclass(frozen=True)
class Solution:
    duals: Floats
    """(proteins, classes), for the kernels of domains and homologues."""
    landmarks: Ints
    coefficients: Floats
    """(landmarks, classes), for the kernels of the views."""
    trials: tuple[Trial, Trial]
    """Leaving out single proteins, then whole clusters."""


def solve(placed: Placed, targets: Floats, clusters: Ints, weights: Weights) -> Solution:
    exact = len(placed) <= LANDMARKS
    return (solve_exactly if exact else _solve_on_landmarks)(placed, targets, clusters, weights)


def invert(gram: Floats, ridge: float) -> Floats:
    """The inverse of a kernel matrix with the ridge added. `gram` is overwritten."""
    gram.flat[:: len(gram) + 1] += ridge
    factorise, finish = linalg.get_lapack_funcs(("potrf", "potri"), (gram,))
    factor, failed = factorise(gram.T, overwrite_a=True)
    if failed:
        raise linalg.LinAlgError("the kernel matrix is not positive definite")
    half = finish(factor, overwrite_c=True)[0].T
    half += np.tril(half, -1).T
    return half


def solve_exactly(placed: Placed, targets: Floats, clusters: Ints, weights: Weights) -> Solution:
    everyone, vectors = np.arange(len(placed)), placed.sparse_part(weights)
    gram = (vectors @ vectors.T).toarray()
    if placed.points:
        gram += view_kernel(placed.points, placed.points, weights)
    inverse = invert(gram, weights.ridge)
    duals = inverse @ targets
    alone = targets - duals / inverse.diagonal()[:, None]
    apart = alone.copy()
    order = np.argsort(clusters, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(clusters[order])) + 1):
        if len(rows) > 1:
            apart[rows] = targets[rows] - np.linalg.solve(inverse[np.ix_(rows, rows)], duals[rows])
    trials = Trial(everyone, alone, everyone), Trial(everyone, apart, clusters)
    return Solution(duals, everyone, duals, trials)


def _solve_on_landmarks(
    placed: Placed, targets: Floats, clusters: Ints, weights: Weights
) -> Solution:
    rng, size = np.random.default_rng(0), len(placed)
    share = min(_HELD_SHARE, _MOST_HELD / size)
    in_clusters = (rng.random(clusters.max() + 1) < share)[clusters]
    singly = (rng.random(size) < share) & ~in_clusters
    held = in_clusters | singly

    # A member of every class comes before a second of any, and so with clusters within a class.
    rarest = np.where(targets > 0, (targets > 0).sum(axis=0), size).argmin(axis=1)
    candidates = rng.permutation(np.flatnonzero(~held))
    candidates = candidates[np.argsort(_turns(clusters[candidates]), kind="stable")]
    turns = _turns(rarest[candidates]) / np.sqrt(np.bincount(rarest)[rarest[candidates]])
    count = int(min(LANDMARKS, _MOST_CELLS / size)) if placed.points else 0
    landmarks = np.sort(candidates[np.argsort(turns, kind="stable")[:count]])

    system = _System(placed, landmarks, weights)
    partial = system.solve(targets, ~held, None)
    estimates, groups = system.apply(partial), held.astype(int)
    alone, apart = (
        Trial(r, estimates[r], groups) for r in map(np.flatnonzero, (singly, in_clusters))
    )
    whole = system.solve(targets, np.ones(size, bool), partial, _TOLERANCE / 10)
    duals = (targets - system.apply(whole)) / system.ridge
    return Solution(duals, landmarks, system.unwhitening @ whole[: len(landmarks)], (alone, apart))


def _turns(groups: Ints) -> Ints:
    """How many of the same group come before each item."""
    order = np.argsort(groups, kind="stable")
    turns = np.empty(len(groups), int)
    turns[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return turns


class _System:
    """Ridge regression on Nyström features of the views, beside the sparse vectors."""

    def __init__(self, placed: Placed, landmarks: Ints, weights: Weights) -> None:
        self.sparse = placed.sparse_part(weights).astype(np.float32)
        self.dense = np.zeros((len(placed), len(landmarks)), np.float32)
        self.ridge, self.unwhitening = weights.ridge, np.zeros((0, 0), np.float32)
        if placed.points:
            marks = placed.take(landmarks).points
            gram = view_kernel(marks, marks, weights)
            gram.flat[:: len(gram) + 1] += 0.01 * weights.views.sum()
            factor = linalg.cholesky(gram.T, overwrite_a=True)
            self.unwhitening = linalg.lapack.strtri(factor, overwrite_c=True)[0]
            for block in blocks(len(placed), len(landmarks) // 16):
                kernel = view_kernel([view[block] for view in placed.points], marks, weights)
                self.dense[block] = kernel @ self.unwhitening
        normal = self.dense.T @ self.dense
        # What the landmarks cannot express acts as noise.
        self.ridge += max(weights.views.sum() - normal.trace() / len(placed), 0)
        self.ridge = float(self.ridge)
        self.dense_inverse = invert(normal, self.ridge) if placed.points else normal
        self.sparse_inverse = 1 / (self.sparse.power(2).sum(axis=0) + self.ridge)[:, None]

    def apply(self, weights: Floats) -> Floats:
        dense, sparse = np.split(weights, [self.dense.shape[1]])
        return self.dense @ dense + self.sparse @ sparse

    def solve(
        self, targets: Floats, used: Bools, start: Floats | None, tolerance: float = _TOLERANCE
    ) -> Floats:
        def gather(values: Floats) -> Floats:
            values = values * used[:, None]
            return np.vstack([self.dense.T @ values, self.sparse.T @ values]).ravel()

        def multiply(flat: Floats) -> Floats:
            return gather(self.apply(flat.reshape(-1, classes))) + self.ridge * flat

        def precondition(flat: Floats) -> Floats:
            dense, sparse = np.split(flat.reshape(-1, classes), [self.dense.shape[1]])
            return np.vstack([self.dense_inverse @ dense, self.sparse_inverse * sparse]).ravel()

        classes, right = targets.shape[1], gather(targets.astype(np.float32))
        matrix, guess = (
            LinearOperator((len(right),) * 2, function, dtype=np.float32)
            for function in (multiply, precondition)
        )
        start = None if start is None else start.ravel()
        solution, _ = cg(matrix, right, start, rtol=tolerance, maxiter=_MOST_STEPS, M=guess)
        return solution.reshape(-1, classes)
