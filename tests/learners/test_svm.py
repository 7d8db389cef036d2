from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from learners.examples import examples_of, synthetic
from scipy import sparse
from sklearn.svm import SVC

from profund.errors import UsageError
from profund.learners.base import Learner
from profund.learners.calls import best_class
from profund.learners.complement import Complement
from profund.learners.covariant import Covariant
from profund.learners.svm import Svm


@pytest.mark.parametrize("multilabel", [False, True])
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"gamma": 0.3, "c": 1000}, {"gamma": 0.3}),
        ({"gamma": 0.3, "c": 0.5}, {"gamma": 0.3}),
        ({"kernel": "linear", "c": 3}, {"kernel": "linear"}),
        ({"kernel": "polynomial", "c": 3}, {"kernel": "poly", "gamma": 1, "coef0": 1}),
    ],
)
def test_decisions_and_votes_match_libsvm(ours, theirs, multilabel):
    examples = synthetic(120, multilabel=multilabel, awkward=False)
    predictor = Svm(**ours, abstain=False).fit(examples)
    rows, targets = examples.labels.nonzero()
    oracle = SVC(C=ours["c"], tol=1e-7, decision_function_shape="ovo", **theirs)
    oracle.fit(examples.features["domains"].toarray()[rows], targets)

    unseen = synthetic(seed=1).features["domains"]
    expected = oracle.decision_function(unseen.toarray())
    similarity = predictor.kernel(unseen, predictor.support)
    decisions = similarity @ predictor.coefficients + predictor.intercepts
    np.testing.assert_allclose(decisions, expected, atol=1e-3)

    winners = np.where(expected > 0, *np.transpose(list(combinations(range(4), 2))))
    votes = (winners[:, :, None] == np.arange(4)).sum(axis=1)
    clear = abs(expected).min(axis=1) > 2e-3
    assert np.array_equal(predictor.score({"domains": unseen}).values[clear], votes[clear])


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    arrays(int, (8, 3), elements=st.sampled_from([0, 0, 1, 3]), fill=st.nothing()),
    arrays(int, 8, elements=st.integers(1, 7), fill=st.nothing()),
    st.builds(Svm, st.sampled_from(["rbf", "linear"]), st.sampled_from([0.1, 1, 1000])),
)
def test_the_jackknife_equals_refitting_amid_copies_and_contradictions(vectors, masks, svm):
    examples = examples_of(masks[:, None] & [1, 2, 4], domains=sparse.csr_array(vectors))
    assert np.array_equal(svm.jackknife(examples).values, Learner.jackknife(svm, examples).values)


@pytest.mark.parametrize("seed", [52, 96, 125, 164, 180, 226, 290])
def test_rounding_does_not_pin_an_intercept_that_no_free_vector_decides(seed):
    rng = np.random.default_rng(seed)
    size = rng.integers(3, 12)
    labels = rng.integers(1, 8, size)[:, None] & [1, 2, 4]
    examples = examples_of(labels, domains=sparse.csr_array(rng.choice([0, 0, 1, 3], (size, 3))))
    kernel, c = rng.choice(["rbf", "linear", "polynomial"]), rng.choice([0.1, 1, 1000])
    svm = Svm(kernel, c, abstain=bool(seed % 2))
    assert np.array_equal(svm.jackknife(examples).values, Learner.jackknife(svm, examples).values)


def test_a_protein_midway_between_two_classes_splits_the_vote():
    predictor = Svm().fit(examples_of(np.eye(2), domains=sparse.csr_array(np.eye(2, 3))))
    scores = predictor.score({"domains": sparse.csr_array([[0, 0, 1], [1, 1, 0], [0, 1, 0]])})
    assert scores.values.tolist() == [[0.5, 0.5], [0.5, 0.5], [0, 1]]


@pytest.mark.parametrize("kernel", ["rbf", "linear", "polynomial"])
def test_the_default_gamma_follows_the_scale_of_the_scores(kernel):
    examples = synthetic()
    scaled = examples_of(examples.labels, domains=128 * examples.features["domains"])
    binary, scored = (Svm(kernel).fit(e).score(e.features).values for e in (examples, scaled))
    assert np.array_equal(binary, scored)


def test_only_an_abstaining_svm_passes_over_a_protein_without_domains():
    examples = synthetic()
    bare = examples.features["domains"].sum(axis=1) == 0
    assert np.array_equal(Svm().jackknife(examples).reasons == "no known domain", bare)
    assert Svm(abstain=False).jackknife(examples).covered.all()


def test_complement_asks_the_discriminant_only_where_there_is_no_domain():
    examples = synthetic()
    svm, covariant, both = (
        best_class(learner.fit(examples).score(examples.features))
        for learner in (Svm(), Covariant(), Complement(Svm(abstain=False)))
    )
    assert np.any((svm < 0) & (covariant >= 0))
    assert np.array_equal(both, np.where(svm < 0, covariant, svm))


@pytest.mark.parametrize(
    "bad", [{"kernel": "sigmoid"}, {"c": 0}, {"c": np.inf}, {"gamma": np.nan}, {"degree": 0}]
)
def test_bad_settings_are_refused(bad):
    with pytest.raises(UsageError):
        Svm(**bad)
