import pickle

import numpy as np
import pytest
import synthetic
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from toy import CLASSES, ONE_THREAD

import profund
from profund import Classifier, FeatureExtractor, HomologyKFold, Method


@pytest.fixture
def data(toy):
    """Training sequences, their labels, and new sequences whose classes go round in order."""
    return list(toy.sequences.values()), np.array([*toy.labels.values()]), list(toy.new.values())


def test_every_public_name_imports():
    assert all(hasattr(profund, name) for name in profund.__all__)


def test_a_pipeline_under_cross_validation(toy, data):
    X, y, _ = data
    pipeline = make_pipeline(FeatureExtractor("domains", **toy.tools), LogisticRegression())
    scores = cross_val_score(pipeline, X, y, cv=HomologyKFold(3, identity=60, runtime=ONE_THREAD))
    assert len(scores) == 3
    assert scores.min() > 0.85
    assert pipeline.fit(X, y)[0].get_feature_names_out().tolist() == [f"fam{n}" for n in range(6)]


@pytest.mark.parametrize("kind", ["composition", "pairs", "pseaac", "embedding"])
def test_an_extractor_gives_what_featurise_does(toy, data, kind):
    X, _, new = data
    extractor = pickle.loads(pickle.dumps(FeatureExtractor(kind, **toy.tools).fit(X)))
    expected = profund.featurise(new, kind, **toy.tools).matrix
    assert np.array_equal(extractor.transform(np.array(new)[:, None]), expected)


def test_a_table_of_hits_keeps_the_columns_of_the_training_proteins(toy):
    records = list(toy.sequences.items())
    extractor = FeatureExtractor("domains", hits=toy.folder / "hits.tsv").fit(records[:2])
    assert extractor.transform(records[1:3]).toarray().tolist() == [[0, 1], [0, 0]]


def test_a_classifier_clones_pickles_and_agrees_with_predict(toy, data):
    X, y, new = data
    fitted = clone(Classifier(Method(), **toy.tools)).fit(X, y)
    restored = pickle.loads(pickle.dumps(fitted))
    assert is_classifier(restored)
    assert restored.predict(new).tolist() == [*CLASSES] * 3
    confidences = [p.calls["model"].confidence for p in profund.predict(new, fitted.model_)]
    np.testing.assert_allclose(restored.predict_proba(new).max(axis=1), confidences)
    with pytest.raises(NotFittedError):
        clone(fitted).predict(new)


def test_a_grid_search_over_methods(toy, data):
    X, y, _ = data
    grid = {"method": ["hamming", Method("svm", kernel="linear")]}
    search = GridSearchCV(Classifier(**toy.tools), grid, cv=2, error_score="raise").fit(X, y)
    assert search.best_params_["method"].name == "svm"
    assert not hasattr(search.best_estimator_, "predict_proba")


@pytest.mark.parametrize("shape", [(-1,), (-1, 1)])
def test_numbers_as_labels_come_back_as_numbers(toy, data, shape):
    X, _, new = data
    classifier = Classifier("nearest", **toy.tools).fit(X, np.reshape([10, 2, 0] * 15, shape))
    assert classifier.predict(new).tolist() == [10, 2, 0] * 3


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_an_indicator_matrix_gives_one_back(toy, data, form):
    X, _, new = data
    rows = [[1, 1, 0], [0, 1, 0], [0, 0, 1]]
    classifier = Classifier("nearest", **toy.tools).fit(X, form(rows * 15))
    assert classifier.predict(new).tolist() == rows * 3


def test_no_call_is_the_commonest_class_with_a_reason(toy, data):
    X, y, new = data
    classifier = Classifier("nearest", **toy.tools).fit(["", *X[2:]], y[1:])
    assert len(classifier.model_.exemplars.ids) == 43
    assert classifier.predict(["", new[0]]).tolist() == ["protease", "kinase"]
    assert classifier.no_call_reasons(["", new[0]]).tolist() == ["empty sequence", ""]


def test_input_of_the_wrong_shape_is_refused(data):
    X, y, _ = data
    for proteins, labels, cause in [
        (X, y[:5], "5 given for 45"),
        (np.c_[X, X], y, "one column"),
        ([], y, "no proteins"),
        (X, np.arange(90).reshape(45, 2) % 3, "only 0 and 1"),
    ]:
        with pytest.raises(ValueError, match=cause):
            Classifier("hamming").fit(proteins, labels)


@pytest.mark.parametrize(
    "y", [None, np.arange(18) % 2, np.linspace(0, 1, 18)], ids=["no", "2", "real"]
)
def test_the_splitter_keeps_relatives_together(rng, y):
    X = [synthetic.mutate(rng, a, 0.9) for a in synthetic.random_proteins(rng, 6) for _ in range(3)]
    splits = list(HomologyKFold(3, runtime=ONE_THREAD).split(X, y))
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(18))
    assert all(len(test) == 6 and not {*train // 3} & {*test // 3} for train, test in splits)
