"""Support vector machines on domain composition, one for each pair of classes, and their vote."""

from dataclasses import dataclass
from itertools import pairwise
from typing import get_args

import numpy as np
from scipy import sparse

from profund.arrays import Bools, Floats, Ints, Sparse
from profund.errors import UsageError
from profund.features.table import Features, Kind
from profund.learners import smo
from profund.learners.base import Examples, Learner, Predictor, Scores
from profund.learners.common import (
    NO_DOMAIN,
    NO_EXAMPLES,
    blocks,
    classes_of_others,
    classes_present,
    occupied,
)
from profund.learners.kernels import Kernel, KernelName, make_kernel, scale_sides


@dataclass(frozen=True)
class Svm(Learner):
    """A class's value is its number of votes. A protein trains once for each of its classes."""

    kernel: KernelName = "rbf"
    c: float = 1000.0
    gamma: float | None = None
    """The kernel's scale. By default, one that suits the size of the training vectors."""
    degree: int = 3
    abstain: bool = True
    """Whether a protein with no domain is passed over, in training and in calling."""

    def __post_init__(self) -> None:
        if self.kernel not in (names := get_args(KernelName)):
            raise UsageError(f"unknown kernel {self.kernel!r}: choose from {', '.join(names)}")
        for name, value in (("C", self.c), ("gamma", self.gamma)):
            if value is not None and not 0 < value < np.inf:
                raise UsageError(f"expected a positive {name}, found {value}")
        if self.degree < 1:
            raise UsageError(f"expected a degree of 1 or more, found {self.degree}")

    @property
    def needs(self) -> tuple[Kind, ...]:
        return ("domains",)

    def fit(self, examples: Examples) -> "SvmPredictor":
        domains, labels = self._training(examples)
        vectors, _, counts = _distinct(domains, labels)
        kernel = self._kernel(domains)
        present = classes_present(labels)
        pairs = _pairs(present)
        weights, intercepts = sparse.lil_array((len(pairs), len(counts))), np.zeros(len(pairs))
        for machine, pair in enumerate(pairs):
            trained = np.flatnonzero(counts[:, pair].any(axis=1))
            gram, boxes = kernel.gram(vectors[trained]), self._boxes(counts[:, pair][trained])
            weights[machine, trained], intercepts[machine] = smo.solve(gram, boxes)
        coefficients = weights.T.tocsr()
        support = np.flatnonzero(occupied(coefficients))
        return SvmPredictor(
            kernel, vectors[support], coefficients[support], intercepts, present, self.abstain
        )

    def jackknife(self, examples: Examples) -> Scores:
        domains, labels = self._training(examples)
        vectors, numbers, counts = _distinct(domains, labels)
        possible = classes_of_others(labels)
        votes = np.zeros(labels.shape)
        for kernel, voters in self._kernels_without(domains).items():
            gram = kernel.gram(vectors)
            for pair in _pairs(classes_present(labels)):
                rows = np.flatnonzero(voters & labels.any(axis=1) & possible[:, pair].all(axis=1))
                held = np.column_stack([numbers[rows], labels[:, pair][rows]])
                share = _share_of_vote(self._decide_without(gram, counts[:, pair], held))
                votes[np.ix_(rows, pair)] += np.column_stack([share, 1 - share])
        return _scores(votes, possible, domains, abstain=self.abstain)

    def _decide_without(self, gram: Floats, counts: Ints, held: Ints) -> Floats:
        """One pair's decision on each protein, from the machine trained without it.

        A row of `held` is a protein's vector and whether it has the first class and the second.
        """
        trained = np.flatnonzero(counts.any(axis=1))
        inner, boxes = gram[np.ix_(trained, trained)], self._boxes(counts[trained])
        beta, intercept = smo.solve(inner, boxes)
        decisions = (beta @ gram[trained])[held[:, 0]] + intercept

        members = held[:, 1:].any(axis=1)
        cases, case_of = np.unique(held[members], axis=0, return_inverse=True)
        vectors = np.searchsorted(trained, cases[:, 0])
        smaller = self._boxes(counts[cases[:, 0]] - cases[:, 1:])
        decisions[members] = smo.decide_without(inner, boxes, beta, vectors, smaller)[
            case_of.ravel()
        ]
        return decisions

    def _boxes(self, counts: Ints) -> Floats:
        """The bounds of each vector's coefficient, given its counts in a pair of classes."""
        return self.c * np.column_stack([-counts[:, 1], counts[:, 0]]).astype(float)

    def _training(self, examples: Examples) -> tuple[Sparse, Bools]:
        """The vectors and their labels. A protein that is passed over has none."""
        domains = _canonical(examples.features["domains"])
        return domains, examples.labels & (occupied(domains)[:, None] | (not self.abstain))

    def _kernel(self, domains: Sparse) -> Kernel:
        return make_kernel(self.kernel, self.gamma, self.degree, domains)

    def _kernels_without(self, domains: Sparse) -> dict[Kernel, Bools]:
        """The kernels that leaving a protein out leads to (mostly one), and for which proteins."""
        sides = scale_sides(self.kernel, domains)
        kernels: dict[Kernel, Bools] = {}
        for side, example in zip(*np.unique(sides, return_index=True), strict=True):
            kernel = self._kernel(domains[np.arange(len(sides)) != example])
            kernels[kernel] = kernels.get(kernel, False) | (sides == side)
        return kernels


@dataclass(frozen=True)
class SvmPredictor(Predictor):
    kernel: Kernel
    support: Sparse
    coefficients: Sparse
    """(support vectors, pairs of present classes). A positive decision favours the first."""
    intercepts: Floats
    present: Bools
    abstain: bool

    def score(self, features: Features) -> Scores:
        domains = _canonical(features["domains"])
        ballots = sparse.eye_array(len(self.present), format="csr")
        first, second = (ballots[side] for side in _pairs(self.present).T)
        votes = np.zeros((domains.shape[0], len(self.present)))
        for block in blocks(len(votes), max(self.coefficients.shape)):
            similarity = self.kernel(domains[block], self.support)
            share = _share_of_vote(similarity @ self.coefficients + self.intercepts)
            votes[block] = share @ first + (1 - share) @ second
        return _scores(votes, self.present, domains, abstain=self.abstain)


def _pairs(present: Bools) -> Ints:
    """A row of two classes for each machine."""
    return np.flatnonzero(present)[np.column_stack(np.triu_indices(present.sum(), 1))]


def _share_of_vote(decisions: Floats) -> Floats:
    """What the first class of a pair gets: 1, 0, or a half for a draw."""
    return np.where(abs(decisions) <= smo.UNDECIDED, 0.5, decisions > 0)


def _scores(votes: Floats, possible: Bools, domains: Sparse, *, abstain: bool) -> Scores:
    passed_over = ~occupied(domains) & abstain
    values = np.where(possible & ~passed_over[:, None], votes, -np.inf)
    scores = Scores.of(values, no_call=NO_EXAMPLES)
    scores.reasons[passed_over] = NO_DOMAIN
    return scores


def _canonical(domains: Sparse) -> Sparse:
    """A copy in which equal vectors are stored alike."""
    vectors = sparse.csr_array(domains, dtype=float, copy=True)
    vectors.sum_duplicates()
    vectors.eliminate_zeros()
    return vectors


def _distinct(domains: Sparse, labels: Bools) -> tuple[Sparse, Ints, Ints]:
    """The distinct vectors, each protein's number among them, and their counts in each class."""
    firsts: dict[bytes, int] = {}
    first_alike = [
        firsts.setdefault(domains.indices[a:b].tobytes() + domains.data[a:b].tobytes(), row)
        for row, (a, b) in enumerate(pairwise(domains.indptr))
    ]
    rows, numbers = np.unique(np.array(first_alike, int), return_inverse=True)
    counts = np.zeros((len(rows), labels.shape[1]), int)
    np.add.at(counts, numbers, labels)
    return domains[rows], numbers, counts
