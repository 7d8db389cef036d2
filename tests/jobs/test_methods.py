"""Every method through the one pipeline."""

import json
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import synthetic
from toy import CLASSES, ONE_THREAD

import profund
from profund.evaluation.protocols import PROTOCOLS
from profund.methods import METHODS

ALIGNING = ("combined", "nearest", "svm", "best-hit", "complement")

kinds_of_labels = pytest.mark.parametrize("labels", ["single", "several"])


@pytest.fixture(scope="module")
def dataset(toy):
    return cache(lambda name: profund.read_dataset(toy.sequences, toy.folder / f"{name}.tsv"))


@kinds_of_labels
@pytest.mark.parametrize("method", METHODS)
def test_a_saved_model_predicts_what_the_independent_test_scored(
    toy, dataset, tmp_path, method, labels
):
    training, test = dataset(labels).only("train", "valid"), dataset(labels).only("test")
    model = profund.train(training, method=method, folds=0, **toy.tools)
    model.save(tmp_path / "model.model")
    proteins = [*test.proteins, ("empty", ""), ("unknown", "X" * 30)]
    predictions = profund.predict(proteins, tmp_path / "model.model", **toy.tools)
    assert predictions == profund.predict(proteins, model, **toy.tools)

    *calls, empty, unknown = (prediction.calls["model"] for prediction in predictions)
    assert empty.label is unknown.label is None
    assert model.multilabel == (labels == "several")
    assert all((call.confidence is not None) == (method == "combined") for call in calls)
    if method in ALIGNING:
        truths = [np.array(test.classes)[row] for row in test.labels]
        assert all(call.label in truth for call, truth in zip(calls, truths, strict=True))
    scored = profund.evaluate(
        dataset(labels), method=method, protocol="independent", **toy.tools
    ).results[0]
    best = [test.classes[column] for column in scored.scores.values.argmax(axis=1)]
    assert [call.label for call in calls] == best


@kinds_of_labels
@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_every_method_under_every_protocol(toy, dataset, protocol, labels):
    evaluation = profund.evaluate(
        dataset(labels), method=list(METHODS), protocol=protocol, identity=60, folds=3, **toy.tools
    )
    names = [*METHODS, "best-hit", "commonest", "random"]
    assert [result.method for result in evaluation.results] == names
    assert len(evaluation.ids) == (12 if protocol == "independent" else 45)
    for result in evaluation.results:
        assert result.metrics.n == len(result.scores.values) == len(evaluation.ids)
        assert (result.metrics.ece is not None) == (result.method == "combined")
        if result.method in ALIGNING:
            assert min(result.metrics.accuracy, result.metrics.coverage) > 0.85, result.method
    assert (evaluation.highest_identity == 1) == (protocol == "resubstitution")
    json.dumps(evaluation.as_dict(), allow_nan=False)


def test_several_labels_are_called_where_they_are_likely(toy, dataset):
    model = profund.train(dataset("several"), folds=0, **toy.tools)
    for number, prediction in enumerate(profund.predict(toy.new, model, **toy.tools)):
        call = prediction.calls["model"]
        likely = [entry for entry in call.ranking if entry.probability >= 0.5]
        assert list(call.called) == likely
        assert {e.label for e in likely} == {CLASSES[number % 3], *["twofold"] * (number > 5)}


@pytest.mark.parametrize("size", [2, 3, 7])
@pytest.mark.parametrize("protocol", ["clusters", "jackknife"])
def test_a_handful_of_proteins_is_reported_and_not_crashed_on(toy, dataset, size, protocol, caplog):
    few = dataset("single").take(np.arange(size))
    evaluation = profund.evaluate(few, method=list(METHODS), protocol=protocol, **toy.tools)
    json.dumps(evaluation.as_dict(), allow_nan=False)
    assert "fewer than 5 members" in caplog.text
    if size <= 3:  # no protein has a classmate to learn from
        assert not any(result.metrics.accuracy for result in evaluation.results)


def test_copies_of_one_sequence_train_without_a_figure(toy, caplog):
    model = profund.train([toy.new["pump_2"]] * 4, list("aabb"), **toy.tools)
    (prediction,) = profund.predict([toy.new["pump_2"]], model, **toy.tools)
    assert model.evaluation is None
    assert "nothing can be held out" in caplog.text
    assert prediction.calls["model"].confidence == pytest.approx(0.5, abs=0.05)


def test_shuffled_labels_score_no_better_than_chance(toy, dataset, rng):
    shuffled = replace(dataset("single"), labels=rng.permutation(dataset("single").labels))
    methods = ["combined", "best-hit", "svm", "covariant", "simca"]

    def accuracies(protocol):
        evaluation = profund.evaluate(shuffled, method=methods, protocol=protocol, **toy.tools)
        return {result.method: result.metrics.accuracy for result in evaluation.results}

    assert accuracies("resubstitution")["best-hit"] == 1  # so a leak would show
    for protocol in ("clusters", "jackknife"):
        assert max(accuracies(protocol).values()) < 0.55


def test_too_large_a_jackknife_is_refused_before_any_feature(rng, monkeypatch):
    monkeypatch.setattr("profund.learners.combined.learner.MAX_JACKKNIFE", 9)
    monkeypatch.delattr("profund.jobs.study.compute_features")
    with pytest.raises(profund.UsageError, match="up to 9 proteins"):
        profund.evaluate(synthetic.random_proteins(rng, 10), [*"ab"] * 5, protocol="jackknife")


def test_clusters_deny_the_credit_that_twins_earn_in_the_jackknife(rng):
    twins = [
        synthetic.substitute(rng, ancestor, 0.95)
        for ancestor in synthetic.random_proteins(rng, 30, 60, 80)
        for _ in range(2)
    ]
    labels = np.repeat(rng.permutation([*CLASSES] * 10), 2).tolist()
    jackknife, clusters = (
        profund.evaluate(twins, labels, method="best-hit", protocol=protocol, runtime=ONE_THREAD)
        for protocol in ("jackknife", "clusters")
    )
    assert jackknife.metrics.accuracy == 1
    assert clusters.metrics.accuracy < 0.55
    assert clusters.highest_identity <= 0.3 < jackknife.highest_identity
