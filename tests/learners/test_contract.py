"""What must hold for every published learner."""

from dataclasses import fields, is_dataclass

import numpy as np
import pytest
from learners.examples import synthetic
from scipy import sparse

from profund.features.table import select
from profund.learners.base import Learner
from profund.learners.baselines import Commonest, RandomGuess
from profund.learners.best_hit import BestHit
from profund.learners.centroid import Euclidean, Hamming, Mahalanobis
from profund.learners.complement import Complement
from profund.learners.covariant import Covariant
from profund.learners.nearest import Nearest
from profund.learners.simca import Simca
from profund.learners.svm import Svm

LEARNERS = [
    Nearest(),
    BestHit(),
    Hamming(),
    Euclidean(),
    Mahalanobis(),
    Covariant(),
    Simca(components=3),
    Simca(scaled=False),
    Svm(),
    Svm(c=0.7, abstain=False),
    Svm("linear", c=10),
    Svm("polynomial", c=10, degree=2),
    Complement(),
    Commonest(),
    RandomGuess(),
]
pytestmark = pytest.mark.parametrize("learner", LEARNERS, ids=lambda rule: type(rule).__name__)


def is_plain(value):
    if is_dataclass(value):
        return all(is_plain(getattr(value, field.name)) for field in fields(value))
    if isinstance(value, tuple):
        return all(map(is_plain, value))
    if isinstance(value, np.ndarray | sparse.csr_array):
        return value.dtype != object
    return value is None or type(value) in (bool, int, float, str)


def assert_jackknife_refits(learner, examples):
    fast, slow = learner.jackknife(examples), Learner.jackknife(learner, examples)
    np.testing.assert_allclose(fast.values, slow.values, rtol=1e-5, atol=1e-7, equal_nan=False)
    assert fast.reasons.tolist() == slow.reasons.tolist()
    assert np.array_equal(fast.covered, np.isfinite(fast.values).any(axis=1))


@pytest.mark.parametrize(("multilabel", "scored"), [(False, True), (True, False)])
def test_the_jackknife_equals_refitting(learner, multilabel, scored):
    assert_jackknife_refits(learner, synthetic(36, multilabel=multilabel, scored=scored))


@pytest.mark.parametrize("rows", [[0], [3, 6], [4, 5], [1, 2, 6], [1, 2, 3, 4, 5]], ids=str)
def test_the_jackknife_equals_refitting_on_next_to_nothing(learner, rows):
    assert_jackknife_refits(learner, synthetic().take(np.array(rows)))


def test_scores_do_not_depend_on_the_batch(learner, monkeypatch):
    examples, training = synthetic(multilabel=True, scored=True), np.arange(40)
    predictor = learner.fit(examples.take(training))

    def values(rows):
        return predictor.score(select(examples.features, rows, training=training)).values

    together = values(np.arange(60))
    assert np.array_equal(together, np.vstack([values(row) for row in np.arange(60)[:, None]]))
    assert values(np.arange(0)).shape == (0, 7)
    monkeypatch.setattr("profund.learners.common._CELLS", 200)
    assert np.array_equal(together, values(np.arange(60)))


def test_the_jackknife_does_not_depend_on_the_block_size(learner, monkeypatch):
    examples = synthetic(multilabel=True)
    whole = learner.jackknife(examples).values
    monkeypatch.setattr("profund.learners.common._CELLS", 200)
    np.testing.assert_allclose(learner.jackknife(examples).values, whole)


def test_a_class_without_members_is_ruled_out(learner):
    examples = synthetic()
    assert np.isneginf(learner.fit(examples).score(examples.features).values[:, 4]).all()
    assert np.isneginf(learner.jackknife(examples).values[0, 5])


def test_what_is_learned_is_plain_data(learner):
    assert is_plain(learner.fit(synthetic()))
