import numpy as np
import pytest
from learners.examples import examples_of, synthetic
from scipy import sparse
from sklearn.metrics.pairwise import cosine_similarity

from profund.learners.best_hit import BestHit
from profund.learners.nearest import Nearest


@pytest.mark.parametrize("leave_out", [False, True])
def test_nearest_gives_each_class_its_closest_member(leave_out):
    examples = synthetic(multilabel=True, scored=True, awkward=False)
    distances = (1 - cosine_similarity(examples.features["domains"])).round(12)
    if leave_out:
        np.fill_diagonal(distances, 1)
        scores = Nearest().jackknife(examples)
    else:
        scores = Nearest().fit(examples).score(examples.features)
    by_class = np.where(examples.labels, distances[:, :, None], 1)
    closest = by_class.min(axis=1)
    assert np.array_equal(scores.covered, closest.min(axis=1) < 1)
    assert np.allclose(scores.values[scores.covered], -closest[scores.covered])
    assert np.array_equal(scores.neighbours, np.where(closest < 1, by_class.argmin(axis=1), -1))


def test_proportional_vectors_tie_exactly():
    vectors = np.outer(np.random.default_rng(0).uniform(1, 9, 30), [71.3, 158.9, 90.1])
    predictor = Nearest().fit(examples_of(np.eye(30), domains=sparse.csr_array(vectors)))
    scores = predictor.score({"domains": sparse.csr_array([[80.7, 0, 333.3]])})
    assert np.ptp(scores.values) == 0


def test_nearest_says_why_it_makes_no_call():
    predictor = Nearest().fit(examples_of([[1]], domains=sparse.csr_array([[1, 0]])))
    scores = predictor.score({"domains": sparse.csr_array([[1, 1], [0, 1], [0, 0]])})
    assert scores.reasons.tolist() == [
        "",
        "no domain shared with a training protein",
        "no known domain",
    ]


def test_best_hit_takes_every_class_of_the_best_protein():
    predictor = BestHit().fit(examples_of([[1, 0, 0], [1, 1, 0], [0, 0, 1]]))
    scores = predictor.score({"homologues": sparse.csr_array([[30, 55.5, 0], [0, 0, 0]])})
    assert scores.values[0].tolist() == [55.5, 55.5, -np.inf]
    assert scores.neighbours.tolist() == [[1, 1, -1], [-1, -1, -1]]
    assert scores.covered.tolist() == [True, False]
