import json
from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from pytest import approx
from sklearn import metrics as oracle
from sklearn.calibration import calibration_curve

from profund.errors import DataError
from profund.evaluation.metrics import measure
from profund.learners.base import Scores
from profund.learners.calls import best_class, called

OUT = -np.inf


def measured(values, labels, *, calibrated=False, multilabel=False, **options):
    scores = Scores.of(np.array(values, float), no_call="no domain")
    labels = np.array(labels, bool)
    classes = "abcdefgh"[: labels.shape[1]]
    return measure(scores, labels, classes, calibrated=calibrated, multilabel=multilabel, **options)


def trial(*, multilabel, size=300):
    """Informative scores with ties, and a tenth of the proteins uncalled."""
    rng = np.random.default_rng(0)
    labels = np.eye(5, dtype=bool)[rng.integers(5, size=size)]
    if multilabel:
        labels |= rng.random(labels.shape) < 0.2
    values = np.round(0.3 * labels + 0.7 * rng.random(labels.shape), 1)
    values[::10] = OUT
    return values, labels


def test_a_worked_example():
    values = [[3, 1, 0], [2, 2, 0], [0, 1, OUT], [OUT, OUT, OUT]]
    labels = [[1, 0, 0], [0, 1, 0], [1, 0, 0], [0, 1, 0]]
    metrics = measured(values, labels, identities=np.float32([0.95, 0.3, 0, 0.2]))
    assert (metrics.n, metrics.coverage, metrics.ece) == (4, 0.75, None)
    assert (metrics.accuracy, metrics.accuracy_any_tied) == approx((1 / 3, 2 / 3))
    assert metrics.mean_tied == approx(4 / 3)
    assert metrics.accuracy_surest_79 is None
    assert metrics.confusion == [[1, 1, 0, 0], [1, 0, 0, 1], [0, 0, 0, 0]]
    assert asdict(metrics.per_class["b"]) == {
        "members": 2,
        "coverage": 0.5,
        "precision": 0,
        "recall": 0,
        "f1": 0,
        "accuracy": 0,
        "accuracy_any_tied": 1,
    }
    assert metrics.per_class["c"].f1 is None
    bands = [(band.high, band.n, band.accuracy) for band in metrics.by_identity if band.n]
    assert bands == [(0.2, 2, 0), (0.3, 1, 0), (1, 1, 1)]


@pytest.mark.parametrize("multilabel", [False, True])
def test_figures_match_scikit_learn(multilabel):
    values, labels = trial(multilabel=multilabel)
    metrics = measured(values, labels, calibrated=True, multilabel=multilabel)
    scores = Scores.of(values, no_call="no domain")
    calls = called(scores, calibrated=True, multilabel=multilabel)
    by_class = [(c.precision, c.recall, c.f1, c.members) for c in metrics.per_class.values()]
    assert np.allclose(
        by_class, np.transpose(oracle.precision_recall_fscore_support(labels, calls))
    )
    assert metrics.macro_f1 == approx(oracle.f1_score(labels, calls, average="macro"))
    assert metrics.micro_auprc == approx(
        oracle.average_precision_score(labels, values.clip(-1), average="micro")
    )
    pairs = (labels.ravel(), calls.ravel())
    answers = pairs if multilabel else (labels.argmax(axis=1), best_class(scores))
    assert metrics.mcc == approx(oracle.matthews_corrcoef(*answers))


def test_calibration_matches_scikit_learn():
    rng = np.random.default_rng(1)
    values = rng.dirichlet(np.ones(4), 500)
    labels = np.eye(4, dtype=bool)[rng.integers(4, size=500)]
    confidence, correct = values.max(axis=1), values.argmax(axis=1) == labels.argmax(axis=1)
    accuracies, confidences = calibration_curve(correct, confidence, n_bins=10)
    sizes = np.histogram(confidence, bins=10, range=(0, 1))[0]
    metrics = measured(values, labels, calibrated=True)
    assert [part.accuracy for part in metrics.reliability] == approx(accuracies)
    assert metrics.ece == approx(abs(accuracies - confidences) @ sizes[sizes > 0] / 500)
    assert metrics.accuracy_surest_79 == approx(correct[np.argsort(-confidence)[:395]].mean())


def test_fmax_matches_a_sweep_of_thresholds():
    values, labels = trial(multilabel=True)
    best = 0
    for threshold in np.unique(values[values > OUT]):
        calls = values >= threshold
        hits, some = (calls & labels).sum(axis=1), calls.any(axis=1)
        precision = np.mean(hits[some] / calls[some].sum(axis=1))
        recall = np.mean(hits / labels.sum(axis=1))
        best = max(best, 2 * precision * recall / (precision + recall))
    assert measured(values, labels, multilabel=True).fmax == approx(best)


def test_the_coverage_curve_ends_at_the_accuracy_and_ignores_the_order_of_ties():
    values, labels = trial(multilabel=False)
    metrics, backwards = measured(values, labels), measured(values[::-1], labels[::-1])
    assert metrics.accuracy_by_coverage == backwards.accuracy_by_coverage
    last = metrics.accuracy_by_coverage[-1]
    assert (last.coverage, last.accuracy) == approx((metrics.coverage, metrics.accuracy))


def test_intervals_match_the_binomial_and_copies_in_one_cluster_do_not_narrow_them():
    values, labels = trial(multilabel=False, size=1000)
    metrics = measured(values, labels)
    interval = metrics.intervals["accuracy"]
    error = 1.96 * np.sqrt(metrics.accuracy * (1 - metrics.accuracy) / 900)
    expected = metrics.accuracy - error, metrics.accuracy + error
    assert (interval.low, interval.high) == approx(expected, abs=0.005)
    rows = np.arange(1000).repeat(3)
    assert measured(values[rows], labels[rows], clusters=rows).intervals["accuracy"] == interval


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.data(), st.integers(1, 5), st.integers(1, 3), st.booleans(), st.booleans())
def test_any_scores_give_strict_json(data, size, classes, calibrated, multilabel):
    values = data.draw(arrays(float, (size, classes), elements=st.sampled_from([OUT, 0, 0.5, 1])))
    labels = np.eye(classes)[data.draw(arrays(int, size, elements=st.integers(0, classes - 1)))]
    metrics = measured(
        values, labels, calibrated=calibrated, multilabel=multilabel, identities=np.zeros(size)
    )
    assert json.loads(json.dumps(asdict(metrics), allow_nan=False))["n"] == size


def test_nothing_to_evaluate_is_an_error():
    with pytest.raises(DataError, match="no labelled proteins"):
        measured(np.empty((0, 2)), np.empty((0, 2)))
