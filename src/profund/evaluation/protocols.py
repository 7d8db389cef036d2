"""The tests: which proteins are scored, and by what that was learned from which."""

import logging
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from profund.arrays import Floats, Ints, Sparse
from profund.dataset import Dataset
from profund.errors import DataError, UsageError
from profund.evaluation.splits import Clustering, assign_folds, cluster, nearest_identity
from profund.features.table import select
from profund.learners.base import Examples, Learner, Scores

PROTOCOLS = ("clusters", "jackknife", "independent", "resubstitution")
IDENTITY, FOLDS = 30.0, 5

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Test:
    description: str
    rows: Ints
    """The proteins that are scored."""
    identities: Floats
    """Of each to the nearest protein that it is scored from."""
    score: Callable[[Learner, Examples], Scores]


def check(protocol: str, dataset: Dataset, identity: float, folds: int) -> None:
    """Fail now, before any feature is computed."""
    if protocol not in PROTOCOLS:
        raise UsageError(f"unknown protocol {protocol!r}: choose from {', '.join(PROTOCOLS)}")
    check_limits(identity, folds)
    splits = set(dataset.splits or ())
    if protocol == "independent" and not ("test" in splits and splits & {"train", "valid"}):
        raise DataError("the independent test needs a split column with train and test rows")


def check_limits(identity: float, folds: int = FOLDS) -> None:
    if not 1 <= identity <= 100:
        raise UsageError(f"the identity is a percentage from 1 to 100, not {identity:g}")
    if folds < 2:
        raise UsageError(f"expected at least 2 folds, found {folds}")


def find_clusters(identity: Sparse, percent: float, folds: int) -> Clustering:
    """Clusters of relatives, none larger than a fold."""
    return cluster(identity, np.float32(percent / 100), largest=max(identity.shape[0] // folds, 1))


def plan(
    protocol: str, dataset: Dataset, identity: Sparse, clustering: Clustering, folds: int
) -> Test:
    everyone = np.arange(len(dataset))
    match protocol:
        case "resubstitution":
            return Test(
                "resubstitution, which flatters",
                everyone,
                np.ones(len(dataset)),
                lambda learner, examples: learner.fit(examples).score(examples.features),
            )
        case "jackknife":
            nearest = nearest_identity(identity, everyone)
            return Test("jackknife", everyone, nearest, lambda learner, e: learner.jackknife(e))
        case "independent":
            return _independent(np.array(dataset.splits), identity)
    folds = max(min(folds, len(np.unique(clustering.numbers))), 2)
    numbers = assign_folds(clustering.numbers, dataset.labels, folds)
    held = [np.flatnonzero(numbers == fold) for fold in np.unique(numbers)]
    confined = [
        name
        for name, members in zip(dataset.classes, dataset.labels.T, strict=True)
        if members.sum() > 1 and len(np.unique(numbers[members])) == 1
    ]
    if confined:
        logger.warning(
            "%d classes, such as %r, are each one cluster of relatives, so they cannot be "
            "learned while they are held out; the jackknife tests such classes",
            len(confined),
            confined[0],
        )
    return Test(
        f"{len(held)}-fold cross-validation with relatives kept together ({clustering.describe()})",
        everyone,
        nearest_identity(identity, numbers),
        lambda learner, examples: learner.hold_out(examples, held),
    )


def _independent(splits: np.ndarray, identity: Sparse) -> Test:
    test = np.flatnonzero(splits == "test")
    training = np.flatnonzero(np.isin(splits, ("train", "valid")))

    def score(learner: Learner, examples: Examples) -> Scores:
        features = select(examples.features, test, training=training)
        return learner.fit(examples.take(training)).score(features)

    nearest = identity[test][:, training].max(axis=1).toarray().ravel()
    return Test(f"independent test, trained on {len(training):,} proteins", test, nearest, score)
