from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.kernel_ridge import KernelRidge
from threadpoolctl import threadpool_limits

from profund.features.pooling import LENGTH, SHUFFLED, TRAITS, VIEWS
from profund.features.table import select
from profund.learners.base import Examples
from profund.learners.combined import Combined, ridge, scope, tuning
from profund.learners.combined.kernel import Placed, Weights, view_kernel
from profund.learners.combined.predictor import NO_EVIDENCE, CombinedPredictor
from profund.learners.combined.views import distances, fit_views

either_kind = pytest.mark.parametrize("multilabel", [False, True])


@pytest.fixture(autouse=True)
def _one_thread():
    with threadpool_limits(1):
        yield


def made_up(size=60, *, multilabel=False, signal=0.5):
    """Three classes, in clusters of up to three, with some of the truth in each kind of feature."""
    rng = np.random.default_rng(0)
    clusters = np.arange(size) % max(size * 2 // 5, 2)
    labels = np.eye(3, dtype=bool)[clusters % 3]
    if multilabel:
        labels |= rng.random(labels.shape) < 0.2
    shape = len(VIEWS), 6
    embedding = signal * np.tensordot(labels, rng.normal(size=(3, *shape)), 1)
    embedding += rng.normal(size=(size, *shape))
    traits = np.zeros((size, len(TRAITS)), np.float32)
    traits[:, LENGTH], traits[:, SHUFFLED] = np.log(rng.integers(100, 400, size)), -10
    chances = 0.05 + 0.5 * signal * labels[:, np.arange(12) % 3]
    domains = (rng.random((size, 12)) < chances) * rng.uniform(30, 200, (size, 12))
    bits = np.triu((clusters[:, None] == clusters) * rng.uniform(20, 150, (size, size)), 1)
    features = {
        "embedding": embedding.astype(np.float16),
        "traits": traits,
        "domains": sparse.csr_array(domains),
        "homologues": sparse.csr_array(bits + bits.T + 500 * np.eye(size)),
    }
    return Examples(features, labels, clusters)


def problem(examples):
    """Placed proteins, centred targets, some weights, and the kernel matrix that they make."""
    placed = Placed.of(examples.features, fit_views(examples.features), len(examples))
    count = len(placed.points)
    weights = Weights(np.linspace(0.1, 0.4, count), np.linspace(1, 0.3, count), 0.4, 0.7, 0.3)
    vectors = placed.sparse_part(weights).toarray()
    gram = vectors @ vectors.T + view_kernel(placed.points, placed.points, weights)
    return placed, examples.labels - examples.labels.mean(axis=0), weights, gram


def held_out(examples, training):
    """A predictor of the first rows, and the features and labels of the rest."""
    first, rest = np.split(np.arange(len(examples)), [training])
    features = select(examples.features, rest, training=first)
    return Combined().fit(examples.take(first)), features, examples.labels[rest]


def test_the_view_kernel_is_a_sum_of_gaussians():
    placed, _, weights, _ = problem(made_up())
    first = placed.points[0]
    unit = cdist(first, first, "sqeuclidean").max() / distances(first, first).max()
    expected = sum(
        weight * np.exp(-sharpness * cdist(x, x, "sqeuclidean") / unit)
        for x, weight, sharpness in zip(
            placed.points, weights.views, weights.sharpness, strict=True
        )
    )
    np.testing.assert_allclose(view_kernel(placed.points, placed.points, weights), expected, 1e-5)


def test_the_closed_forms_equal_refitting_scikit_learns_kernel_ridge():
    examples = made_up()
    placed, targets, weights, gram = problem(examples)
    solution = ridge.solve(placed, targets, examples.clusters, weights)
    oracle = KernelRidge(alpha=weights.ridge, kernel="precomputed")
    np.testing.assert_allclose(solution.duals, oracle.fit(gram, targets).dual_coef_, atol=1e-4)
    for trial, groups in zip(solution.trials, (np.arange(60), examples.clusters), strict=True):
        for held in groups == np.unique(groups)[:, None]:
            oracle.fit(gram[~held][:, ~held], targets[~held])
            expected = oracle.predict(gram[held][:, ~held])
            np.testing.assert_allclose(trial.estimates[held], expected, atol=1e-4)


def test_the_predictor_gives_the_regressions_estimates_and_explains_them(monkeypatch):
    examples = made_up()
    examples = replace(examples, features=dict(examples.features))
    del examples.features["homologues"]  # in which a training protein differs from a new one
    predictor = Combined(("domains", "embedding")).fit(examples)
    placed, weights = Placed.of(examples.features, predictor.views, 60), predictor.weights
    vectors, prior = placed.sparse_part(weights).toarray(), examples.labels.mean(axis=0)
    gram = vectors @ vectors.T + view_kernel(placed.points, placed.points, weights)
    oracle = KernelRidge(alpha=weights.ridge, kernel="precomputed")
    expected = prior + oracle.fit(gram, examples.labels - prior).predict(gram)

    monkeypatch.setattr(CombinedPredictor, "judge", lambda self, features, estimates, _: estimates)
    estimates = predictor.score(examples.features)
    np.testing.assert_allclose(estimates, expected, atol=5e-3)
    for column in range(3):
        parts = predictor.explain(examples.features, np.full(60, column))
        total = parts.baseline + parts.domains.sum(axis=1) + parts.homologues + parts.embedding
        np.testing.assert_allclose(total, estimates[:, column])


def test_a_new_protein_meets_its_homologues_as_a_left_out_one_does():
    """Otherwise calibration, which is learned on the latter, would mislead about the former."""
    examples = made_up()
    examples = replace(examples, features={"homologues": examples.features["homologues"]})
    training = np.arange(59)
    predictor = Combined(("homologues",)).fit(examples.take(training))
    new = select(examples.features, np.array([59]), training=training)
    terms = [predictor.explain(new, np.array([column])).homologues[0] for column in range(3)]
    targets = examples.labels - examples.labels[training].mean(axis=0)
    placed = Placed.of(examples.features, (), 60)
    alone = ridge.solve(placed, targets, examples.clusters, predictor.weights).trials[0]
    assert alone.estimates[59].max() > 0.1
    np.testing.assert_allclose(terms, alone.estimates[59], atol=0.2 * alone.estimates[59].max())


@either_kind
def test_the_tuning_gradient_matches_finite_differences(multilabel, rng):
    examples = made_up(multilabel=multilabel)
    objective = tuning.Objective(problem(examples)[0], examples.labels)
    point, step = rng.normal(0, 0.3, len(objective.start)), 3e-3
    differences = [
        (objective(point + shift)[0] - objective(point - shift)[0]) / (2 * step)
        for shift in step * np.eye(len(point))
    ]
    gradient = objective(point)[1]
    np.testing.assert_allclose(gradient, differences, atol=0.01 * np.abs(gradient).max())


def test_tuning_favours_the_view_that_knows_the_labels():
    examples = made_up(150, signal=0)
    examples.features["embedding"][:, 2, :3] += 3 * examples.labels
    weights = tuning.tune(problem(examples)[0], examples.labels, np.arange(150))
    assert weights.views.argmax() == 2


def test_landmarks_solve_the_sparse_kernels_exactly(monkeypatch):
    examples = made_up(200)
    placed, targets, weights, _ = problem(examples)
    placed, weights = replace(placed, points=()), replace(weights, views=np.zeros(0))
    exact = ridge.solve(placed, targets, examples.clusters, weights)
    monkeypatch.setattr(ridge, "LANDMARKS", 50)
    solution = ridge.solve(placed, targets, examples.clusters, weights)
    np.testing.assert_allclose(solution.duals, exact.duals, atol=0.02)

    changed = targets.copy()
    changed[np.concatenate([trial.rows for trial in solution.trials])] *= -1
    others = ridge.solve(placed, changed, examples.clusters, weights).trials
    for trial, other in zip(solution.trials, others, strict=True):
        assert len(trial.rows)
        assert np.array_equal(trial.estimates, other.estimates)


@either_kind
def test_landmarks_come_close_to_the_exact_solution(monkeypatch, multilabel):
    examples = made_up(400, multilabel=multilabel)
    predictor, features, _ = held_out(examples, 300)
    monkeypatch.setattr(ridge, "LANDMARKS", 150)
    small = held_out(examples, 300)[0]
    assert len(small.by_landmark) == 150
    exact, rough = predictor.score(features).values, small.score(features).values
    assert np.mean((exact > 0.5) == (rough > 0.5)) > 0.92
    assert np.abs(exact - rough).mean() < 0.1


@pytest.mark.parametrize("landmarks", [1000, 20])
def test_the_jackknife_never_sees_a_proteins_own_label(monkeypatch, landmarks):
    monkeypatch.setattr(ridge, "LANDMARKS", landmarks)
    examples = made_up(40)
    labels = examples.labels.copy()
    labels[7] = np.roll(labels[7], 1)
    before, after = map(Combined().jackknife, (examples, replace(examples, labels=labels)))
    np.testing.assert_allclose(before.values[7], after.values[7], atol=1e-6)
    assert not np.allclose(before.values, after.values, atol=1e-3)


@either_kind
def test_probabilities_match_how_often_they_come_true(multilabel):
    examples = made_up(900, multilabel=multilabel, signal=0.15)
    examples = replace(examples, clusters=np.arange(900))
    examples.features["homologues"] = sparse.csr_array(500 * np.eye(900))
    predictor, features, labels = held_out(examples, 300)
    values = predictor.score(features).values
    assert multilabel or np.allclose(values.sum(axis=1), 1)
    for band in (values < 0.25, (values >= 0.25) & (values < 0.55), values >= 0.55):
        assert values[band].mean() == pytest.approx(labels[band].mean(), abs=0.12)


@either_kind
@pytest.mark.parametrize("size", [2, 3, 5, 8, 20])
def test_tiny_sets_with_lone_members_and_duplicates(size, multilabel):
    everyone = made_up(multilabel=multilabel)
    examples = everyone.take(np.r_[np.arange(max(size - 1, 2)), 0][:size])
    labels = np.c_[examples.labels, np.zeros((size, 2), bool)]
    labels[1] = [False, False, False, True, False]
    examples = replace(examples, labels=labels)
    fitted = Combined().fit(examples).score(examples.features)
    left_out = Combined().jackknife(examples)
    for scores in (fitted, left_out):
        assert ((scores.values >= 0) & (scores.values <= 1)).all()
        assert not scores.values[:, 4].any()
    assert fitted.values.max() < 0.999
    assert left_out.values[1, 3] == 0


def test_doubtful_proteins_get_a_reason_unless_a_relative_vouches():
    predictor, features, _ = held_out(made_up(), 52)
    assert predictor.score(features).covered.all()
    features["traits"][[0, 3], LENGTH] = np.log(12)
    features["traits"][[1, 4], SHUFFLED] = 20
    features["embedding"][[2, 5]] += 50
    features["domains"] = sparse.csr_array(features["domains"].shape)
    bits = np.zeros(features["homologues"].shape)
    bits[3:6, 0] = 200
    reasons = predictor.score(features | {"homologues": sparse.csr_array(bits)}).reasons
    assert reasons[:6].tolist() == [scope.TOO_SHORT, scope.UNNATURAL, scope.UNFAMILIAR, "", "", ""]


@pytest.mark.parametrize(("usual", "doubted"), [(-9, [-1.5, 1]), (-1, [1]), (3, [])])
def test_how_shuffled_a_protein_may_look_follows_the_training_set(usual, doubted):
    examples = made_up()
    examples.features["traits"][:, SHUFFLED] = usual
    limit = scope.Scope.fit(examples, np.ones(3)).most_shuffled
    assert [logit for logit in (-3, -1.5, 1) if logit > limit] == doubted


def test_without_an_embedding_no_domain_is_no_call():
    examples = made_up()
    examples = replace(examples, features={"domains": examples.features["domains"]})
    blank = (examples.features["domains"].sum(axis=1) == 0).tolist()
    learner = Combined(("domains",))
    for scores in (learner.fit(examples).score(examples.features), learner.jackknife(examples)):
        assert any(blank)
        assert (scores.reasons == NO_EVIDENCE).tolist() == blank
