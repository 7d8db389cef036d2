"""The figures of an evaluation. Rates are fractions, and None where they are undefined."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import sparse

from profund.arrays import Array, Bools, Floats, Ints
from profund.errors import DataError
from profund.evaluation import curves
from profund.evaluation.curves import ReliabilityBin
from profund.evaluation.outcomes import Interval, Outcomes
from profund.learners.base import Scores

PUBLISHED_COVERAGE = 0.79
"""The coverage of Cai & Doig's headline figure. Other methods are compared with it there."""

IDENTITY_EDGES = (0.0, 0.2, 0.3, 0.5, 0.7, 0.9, 1.0)
COVERAGE_STEPS = 20


@dataclass(frozen=True)
class ClassMetrics:
    """One class. A member with no call counts against recall, but not against accuracy."""

    members: int
    coverage: float | None
    precision: float | None
    recall: float | None
    f1: float | None
    accuracy: float | None
    """Of its covered members, those whose best label is any one of their true labels."""
    accuracy_any_tied: float | None


@dataclass(frozen=True)
class CoveragePoint:
    """The accuracy of the surest calls, when they cover this fraction of all proteins."""

    coverage: float
    accuracy: float


@dataclass(frozen=True)
class IdentityBand:
    """Proteins whose nearest training protein is above `low` (or at 0) and at most `high`."""

    low: float
    high: float
    n: int
    coverage: float | None
    accuracy: float | None


@dataclass(frozen=True)
class Metrics:
    """Plain data, which `dataclasses.asdict` turns into strict JSON."""

    n: int
    coverage: float
    accuracy: float | None
    """Of the covered proteins, those whose one best label is true."""
    accuracy_any_tied: float | None
    mean_tied: float | None
    """How many classes tie for best, on average: the guesses that `accuracy_any_tied` allows."""
    macro_f1: float
    mcc: float | None
    micro_auprc: float
    fmax: float
    ece: float | None
    accuracy_surest_79: float | None
    intervals: dict[str, Interval]
    """For `coverage`, `accuracy`, `accuracy_any_tied` and `macro_f1`, where they are defined."""
    per_class: dict[str, ClassMetrics]
    confusion: list[list[int]]
    """A row for each true class; a column for each best label, and a last one for no call."""
    accuracy_by_coverage: tuple[CoveragePoint, ...]
    reliability: tuple[ReliabilityBin, ...]
    by_identity: tuple[IdentityBand, ...]


def measure(
    scores: Scores,
    labels: Bools,
    classes: Sequence[str],
    *,
    calibrated: bool,
    multilabel: bool,
    identities: Floats | None = None,
    clusters: Ints | None = None,
    seed: int = 0,
) -> Metrics:
    """Set `scores` against the true `labels`.

    `identities` holds each protein's identity to its nearest training protein. Relatives succeed
    and fail together, so the bootstrap resamples whole `clusters` if they are given.
    """
    if not labels.any():
        raise DataError("there are no labelled proteins to evaluate")
    n = len(labels)
    outcomes = Outcomes.of(scores, labels, calibrated=calibrated, multilabel=multilabel)
    rates = {name: float(rate[0]) for name, rate in outcomes.rates(np.ones((1, n))).items()}
    covered = outcomes.covered
    values = np.where(covered[:, None], scores.values, -np.inf)
    confidence, correct = values[covered, outcomes.best[covered]], outcomes.correct[covered]
    reliability = curves.reliability(confidence, correct) if calibrated else ()
    steps = np.arange(1, COVERAGE_STEPS + 1) / COVERAGE_STEPS
    published = _surest(confidence, correct, n, np.array([PUBLISHED_COVERAGE]))
    return Metrics(
        n=n,
        coverage=rates["coverage"],
        accuracy=_defined(rates["accuracy"]),
        accuracy_any_tied=_defined(rates["accuracy_any_tied"]),
        mean_tied=_mean(outcomes.tied[covered].sum(axis=1)),
        macro_f1=rates["macro_f1"],
        mcc=_mcc(outcomes, multilabel=multilabel),
        micro_auprc=curves.micro_auprc(values, labels),
        fmax=curves.fmax(values, labels),
        ece=curves.calibration_error(reliability),
        accuracy_surest_79=published[0].accuracy if published else None,
        intervals=outcomes.intervals(np.arange(n) if clusters is None else clusters, seed=seed),
        per_class={name: _of_class(outcomes, column) for column, name in enumerate(classes)},
        confusion=_confusion(outcomes).tolist(),
        accuracy_by_coverage=_surest(confidence, correct, n, np.union1d(steps, rates["coverage"])),
        reliability=reliability,
        by_identity=() if identities is None else _by_identity(outcomes, identities),
    )


def _of_class(outcomes: Outcomes, column: int) -> ClassMetrics:
    members, calls = outcomes.labels[:, column], outcomes.calls[:, column]
    covered = members & outcomes.covered
    return ClassMetrics(
        members=int(members.sum()),
        coverage=_mean(outcomes.covered[members]),
        precision=_mean(members[calls]),
        recall=_mean(calls[members]),
        # Pooling the trials of precision and recall gives their harmonic mean.
        f1=_mean(np.r_[members[calls], calls[members]]),
        accuracy=_mean(outcomes.correct[covered]),
        accuracy_any_tied=_mean(outcomes.any_tied[covered]),
    )


def _mcc(outcomes: Outcomes, *, multilabel: bool) -> float | None:
    """Over pairs of a protein and a class, or over proteins with no call as one more answer."""
    from sklearn.metrics import matthews_corrcoef

    table: Ints
    if multilabel:
        kinds = 2 * outcomes.labels + outcomes.calls
        table = np.bincount(kinds.ravel(), minlength=4).reshape(2, 2)
    else:
        table = _confusion(outcomes)
    if np.count_nonzero(table.sum(axis=1)) < 2:
        return None
    # A weighted row for each cell of the table spares scikit-learn millions of rows.
    truth, answers = np.indices(table.shape).reshape(2, -1)
    return float(matthews_corrcoef(truth, answers, sample_weight=table.ravel()))


def _confusion(outcomes: Outcomes) -> Ints:
    classes = outcomes.labels.shape[1]
    proteins, truth = outcomes.labels.nonzero()
    answers = np.where(outcomes.covered, outcomes.best, classes)[proteins]
    counts = sparse.coo_array((np.ones_like(truth), (truth, answers)), (classes, classes + 1))
    return counts.toarray()


def _surest(
    confidence: Floats, correct: Bools, n: int, coverages: Floats
) -> tuple[CoveragePoint, ...]:
    """A point for each of `coverages` that the calls reach."""
    if not len(correct):
        return ()
    reached = coverages[coverages <= len(correct) / n]
    accuracies = curves.accuracy_of_surest(confidence, correct, reached * n)
    return tuple(map(CoveragePoint, reached.tolist(), accuracies.tolist()))


def _by_identity(outcomes: Outcomes, identities: Floats) -> tuple[IdentityBand, ...]:
    # In the identities' own precision, so that one of exactly 30% is not above 30%.
    bands = np.digitize(identities, np.array(IDENTITY_EDGES[1:-1], identities.dtype), right=True)
    return tuple(
        IdentityBand(
            low,
            high,
            n=int(np.sum(bands == band)),
            coverage=_mean(outcomes.covered[bands == band]),
            accuracy=_mean(outcomes.correct[(bands == band) & outcomes.covered]),
        )
        for band, (low, high) in enumerate(pairwise(IDENTITY_EDGES))
    )


def _mean(values: Array) -> float | None:
    return float(values.mean()) if values.size else None


def _defined(rate: float) -> float | None:
    return None if np.isnan(rate) else rate
