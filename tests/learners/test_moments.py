"""The learners on composition, against SciPy and scikit-learn."""

import numpy as np
import pytest
from learners.examples import examples_of, synthetic
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal
from sklearn.decomposition import PCA

from profund.errors import UsageError
from profund.learners.base import Learner
from profund.learners.calls import best_class
from profund.learners.centroid import Euclidean, Hamming, Mahalanobis
from profund.learners.covariant import Covariant
from profund.learners.simca import Simca

EXAMPLES = synthetic(multilabel=True, awkward=False)


def values_of(learner):
    return learner.fit(EXAMPLES).score(EXAMPLES.features).values


def by_class(points):
    return [points[members] for members in EXAMPLES.labels.T]


@pytest.mark.parametrize(("learner", "metric"), [(Hamming(), "cityblock"), (Euclidean(), "euclid")])
def test_distances_to_class_means(learner, metric):
    points = EXAMPLES.features["composition"]
    means = [members.mean(axis=0) for members in by_class(points)]
    assert_allclose(values_of(learner), -cdist(points, means, metric))


def test_mahalanobis_pools_the_covariance():
    points = EXAMPLES.features["composition"][:, 1:]  # which one is dropped must not matter
    classes = by_class(points)
    pooled = np.average([np.cov(c.T) for c in classes], 0, weights=[len(c) - 1 for c in classes])
    means = [members.mean(axis=0) for members in classes]
    distances = cdist(points, means, "mahalanobis", VI=np.linalg.inv(pooled))
    assert_allclose(values_of(Mahalanobis()), -distances)


def test_covariant_is_the_gaussian_log_density():
    points = EXAMPLES.features["pseaac"][:, 1:]
    normals = [multivariate_normal(c.mean(axis=0), np.cov(c.T)) for c in by_class(points)]
    densities = np.column_stack([normal.logpdf(points) for normal in normals])
    assert_allclose(values_of(Covariant()), 2 * densities + 7 * np.log(2 * np.pi))


def test_a_class_too_small_for_a_covariance_still_claims_its_own_kind():
    rng = np.random.default_rng(0)
    common, rare = rng.dirichlet([9] * 8, 130), rng.dirichlet([40] + [9] * 7, 33)
    labels = np.eye(2)[[0] * 100 + [1] * 3]
    predictor = Covariant().fit(examples_of(labels, pseaac=np.vstack([common[30:], rare[30:]])))
    calls = best_class(predictor.score({"pseaac": np.vstack([common[:30], rare[:30]])}))
    assert np.mean(calls == np.repeat([0, 1], 30)) > 0.9


@pytest.mark.parametrize("learner", [Covariant(), Mahalanobis(), Simca(components=4)], ids=repr)
def test_jackknives_survive_copies_and_a_residue_that_one_protein_alone_has(learner):
    rng = np.random.default_rng(0)
    points = np.pad(rng.dirichlet([3] * 5, 40), [(0, 0), (1, 0)])
    points[0] = rng.dirichlet([3] * 6)
    points[20:] = points[rng.integers(20, 23, 20)]
    labels = np.eye(2)[np.arange(40) // 20]
    examples = examples_of(labels, composition=points, pairs=points, pseaac=points)
    slow = Learner.jackknife(learner, examples).values
    assert_allclose(learner.jackknife(examples).values, slow, rtol=1e-5, atol=1e-7)


@pytest.mark.parametrize("scaled", [True, False])
def test_simca_measures_residuals_from_principal_components(scaled):
    points = np.hstack([EXAMPLES.features["composition"], EXAMPLES.features["pairs"]])
    values = values_of(Simca(components=3, scaled=scaled))
    for column, members in zip(values.T, EXAMPLES.labels.T, strict=True):
        pca = PCA(3).fit(points[members])
        residuals = ((points - pca.inverse_transform(pca.transform(points))) ** 2).sum(axis=1)
        typical = residuals[members].sum() / (members.sum() - 4) if scaled else 1
        assert_allclose(column, -residuals / typical)


@pytest.mark.parametrize("learner", [Hamming(), Covariant(), Simca()], ids=repr)
def test_a_protein_without_residues_gets_no_call(learner):
    examples = synthetic()
    reasons = learner.fit(examples).score(examples.features).reasons
    assert reasons[2:5].tolist() == ["", "no known residues", ""]


def test_negative_components_are_refused():
    with pytest.raises(UsageError, match="components"):
        Simca(components=-1)
