"""Measures of how well scores rank and how far probabilities can be trusted."""

from dataclasses import dataclass

import numpy as np

from profund.arrays import Bools, Floats, Ints

RELIABILITY_BINS = 10


@dataclass(frozen=True)
class ReliabilityBin:
    """The calls whose probabilities fall in one tenth of the range."""

    n: int
    confidence: float
    accuracy: float


def reliability(confidence: Floats, correct: Bools) -> tuple[ReliabilityBin, ...]:
    """The occupied bins, from the least confident up."""
    bins = np.digitize(confidence, np.arange(1, RELIABILITY_BINS) / RELIABILITY_BINS)
    return tuple(
        ReliabilityBin(int(rows.sum()), float(confidence[rows].mean()), float(correct[rows].mean()))
        for rows in np.unique(bins)[:, None] == bins
    )


def calibration_error(bins: tuple[ReliabilityBin, ...]) -> float | None:
    """The mean gap between confidence and accuracy, over calls."""
    gaps = [abs(part.confidence - part.accuracy) for part in bins]
    return float(np.average(gaps, weights=[part.n for part in bins])) if bins else None


def accuracy_of_surest(confidence: Floats, correct: Bools, counts: Floats) -> Floats:
    """The accuracy of the `counts` most confident calls.

    Equally confident calls share their successes, so the order of the proteins does not matter.
    """
    order = np.argsort(-confidence)
    ends = _run_ends(confidence[order])
    successes = np.interp(counts, np.r_[0, ends + 1], np.r_[0, correct[order].cumsum()[ends]])
    return successes / counts


def micro_auprc(values: Floats, labels: Bools) -> float:
    """Average precision over all pairs of a protein and a class."""
    from sklearn.metrics import average_precision_score

    # Ranks stand in for the values, since scikit-learn refuses -inf.
    _, ranks = np.unique(values.ravel(), return_inverse=True)
    return min(float(average_precision_score(labels.ravel(), ranks)), 1.0)


def fmax(values: Floats, labels: Bools) -> float:
    """CAFA's protein-centric F-measure, at the best of all thresholds.

    Precision is averaged over the proteins with a class at the threshold, and recall over all.
    """
    order = np.argsort(-values, axis=1, kind="stable")
    values = np.take_along_axis(values, order, axis=1)
    hits = np.take_along_axis(labels, order, axis=1).cumsum(axis=1)
    possible = ~np.isneginf(values)
    if not possible.any():
        return 0.0
    descent = np.argsort(-values[possible], kind="stable")
    thresholds = _run_ends(values[possible][descent])

    def total(by_depth: Floats) -> Floats:
        """Sum over proteins at each threshold, given each one's figure for its best k classes."""
        return np.diff(by_depth, axis=1, prepend=0)[possible][descent].cumsum()[thresholds]

    precision = total(hits / np.arange(1, values.shape[1] + 1)) / total(np.ones(values.shape))
    recall = total(hits / np.maximum(hits[:, -1:], 1)) / len(values)
    found = recall > 0
    harmonic = 2 * precision[found] * recall[found] / (precision[found] + recall[found])
    return min(float(harmonic.max(initial=0)), 1.0)


def _run_ends(ordered: Floats) -> Ints:
    """The last position of each run of equal values."""
    return np.flatnonzero(np.r_[ordered[1:] != ordered[:-1], True])
