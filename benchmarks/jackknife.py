"""The fast jackknives beside scikit-learn's LeaveOneOut loop: their speed, and their answers."""

from dataclasses import dataclass
from time import perf_counter

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.model_selection import LeaveOneOut
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from profund.arrays import Floats, Ints, Sparse
from profund.learners.base import Examples, Learner
from profund.learners.calls import best_class, tied_best
from profund.learners.covariant import Covariant
from profund.learners.nearest import Nearest
from profund.learners.svm import Svm


@dataclass(frozen=True)
class Row:
    method: str
    proteins: int
    seconds: float
    """For profund's whole jackknife."""
    loop_seconds: float
    """For scikit-learn's loop, scaled up from the sampled folds."""
    sampled_folds: int
    refit_disagreements: int
    """Sampled folds in which profund's learner, fitted afresh, calls another class."""
    loop_disagreements: int
    """Sampled folds with a call, in which scikit-learn's class is none of those tied for best."""

    @property
    def speedup(self) -> float:
        return self.loop_seconds / self.seconds


def compare(examples: Examples, *, folds: int = 50, seed: int = 0) -> list[Row]:
    """A row for each method, on single-label `examples` with `domains` and `pseaac` features."""
    rng = np.random.default_rng(seed)
    sample = np.sort(rng.choice(len(examples), min(folds, len(examples)), replace=False))
    domains = sparse.csr_array(examples.features["domains"], dtype=float)
    # libsvm takes only 32-bit indices.
    domains.indices, domains.indptr = np.int32(domains.indices), np.int32(domains.indptr)
    classes = np.count_nonzero(examples.labels.any(axis=0))
    svm = Svm(abstain=False)
    neighbour = KNeighborsClassifier(1, metric="cosine")
    discriminant = QuadraticDiscriminantAnalysis(priors=np.full(classes, 1 / classes), tol=0)
    machine = SVC(C=svm.c, gamma=svm.fit(examples).kernel.gamma)
    return [
        _race(Nearest(), neighbour, examples, domains, sample),
        _race(Covariant(), discriminant, examples, examples.features["pseaac"][:, :-1], sample),
        _race(svm, machine, examples, domains, sample),
    ]


def _race(
    learner: Learner,
    peer: BaseEstimator,
    examples: Examples,
    points: Floats | Sparse,
    sample: Ints,
) -> Row:
    learner.jackknife(examples)  # compiles whatever needs it
    start = perf_counter()
    scores = learner.jackknife(examples)
    seconds = perf_counter() - start

    targets = examples.labels.argmax(axis=1)
    splits = [split for split in LeaveOneOut().split(points) if split[1][0] in sample]
    start = perf_counter()
    answers = [
        peer.fit(points[rest], targets[rest]).predict(points[held])[0] for rest, held in splits
    ]
    loop_seconds = (perf_counter() - start) * len(examples) / len(sample)

    refitted = learner.hold_out(examples, sample[:, None])
    return Row(
        method=type(learner).__name__.lower(),
        proteins=len(examples),
        seconds=seconds,
        loop_seconds=loop_seconds,
        sampled_folds=len(sample),
        refit_disagreements=int(np.sum(best_class(refitted) != best_class(scores)[sample])),
        loop_disagreements=int(
            np.sum(scores.covered[sample] & ~tied_best(scores)[sample, answers])
        ),
    )
