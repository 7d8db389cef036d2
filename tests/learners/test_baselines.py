import numpy as np
from learners.examples import examples_of
from pytest import approx

from profund.learners.baselines import Commonest, RandomGuess
from profund.learners.calls import best_class

TRAINING = examples_of([[0, 1, 0, 0], [1, 1, 0, 0], [0, 1, 0, 0], [0, 0, 0, 1]])
QUERIES = {"composition": np.random.default_rng(0).random((3000, 20))}


def test_commonest_ranks_classes_by_their_size():
    values = Commonest().fit(TRAINING).score(QUERIES).values
    assert np.unique(values, axis=0).tolist() == [[0.25, 0.75, -np.inf, 0.25]]


def test_a_random_guess_is_even_over_the_classes_with_members():
    guesses = best_class(RandomGuess().fit(TRAINING).score(QUERIES))
    assert np.bincount(guesses) / 3000 == approx([1 / 3, 1 / 3, 0, 1 / 3], abs=0.03)
