from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import synthetic
from toy import ONE_THREAD

import profund
from profund.features.domains import DomainSearch
from profund.features.embedding import Embedder
from profund.features.homologues import HomologueSearch
from profund.learners.combined.predictor import CombinedPredictor
from profund.outputs.predictions import as_plain


@pytest.fixture(scope="module")
def models(toy):
    return [
        replace(profund.train(toy.sequences, toy.labels, method=m, folds=0, **toy.tools), name=m)
        for m in ("combined", "svm", "best-hit", "covariant")
    ]


@pytest.fixture
def computed(monkeypatch):
    """How many sequences each kind of source has worked on."""
    counts = Counter()
    for source in (DomainSearch, Embedder, HomologueSearch):

        def counting(self, sequences, workers, compute=source.compute):
            counts[type(self)] += len(sequences)
            return compute(self, sequences, workers)

        monkeypatch.setattr(source, "compute", counting)
    return counts


def test_a_result_depends_on_its_own_record_alone(toy, models, rng, monkeypatch):
    records = [*toy.new.items(), ("orphan", synthetic.random_protein(rng, 200)), ("empty", "")]

    def predict(records, **settings):
        runtime = replace(ONE_THREAD, **{"cache": False} | settings)
        return [as_plain(p) for p in profund.predict(records, models, runtime=runtime)]

    expected = predict(records)
    assert predict(records[::-1]) == expected[::-1]
    assert predict(records[4:5]) == expected[4:5]
    assert predict(records, threads=3) == expected
    assert predict(records[::2], cache=True) == expected[::2]
    assert predict(records, cache=True) == expected
    monkeypatch.setattr("profund.jobs.predicting.BATCH_RESIDUES", 1)
    assert predict(records) == expected


def test_models_share_their_features_and_the_cache_keeps_them(toy, models, computed):
    twice = [*toy.new.values()] * 2
    together = profund.predict(twice, models, runtime=replace(ONE_THREAD, cache=False))
    assert computed == dict.fromkeys((DomainSearch, Embedder, HomologueSearch), 9)
    for model in models:
        alone = profund.predict(twice, model, **toy.tools)
        assert [p.calls[model.name] for p in alone] == [p.calls[model.name] for p in together]
    assert set(computed.values()) == {18}


def test_the_contributions_add_up_to_the_score_that_is_calibrated(toy, models, monkeypatch):
    used, judge = [], CombinedPredictor.judge

    def noting(self, features, estimates, nearest):
        used.extend(estimates)
        return judge(self, features, estimates, nearest)

    monkeypatch.setattr(CombinedPredictor, "judge", noting)
    predictions = profund.predict(toy.new, models[0], **toy.tools)
    for prediction, estimates in zip(predictions, used, strict=True):
        call = prediction.calls["combined"]
        parts, score = call.breakdown, estimates[models[0].classes.index(call.label)]
        assert parts.score == pytest.approx(score)
        assert parts.baseline + parts.domains + parts.homologues + parts.embedding == parts.score
        assert sum(vote.contribution for vote in parts.votes) == pytest.approx(parts.domains)
        assert parts.baseline == pytest.approx(1 / 3)
        assert parts.domains > 0


def test_evidence_changes_no_call(toy, models):
    full, bare = (profund.predict(toy.new, models, evidence=e, **toy.tools) for e in (True, False))
    for one, other in zip(full, bare, strict=True):
        for name, call in one.calls.items():
            assert replace(call, ranking=(), breakdown=None, neighbours=()) == other.calls[name]


@pytest.mark.parametrize("kind", ["domains", "homologues", "embedding"])
def test_each_kind_of_evidence_works_alone(toy, kind):
    method = profund.Method(evidence=(kind,))
    model = profund.train(toy.sequences, toy.labels, method=method, folds=0, **toy.tools)
    parts = profund.predict(toy.new, model, **toy.tools)[0].calls["model"].breakdown
    assert getattr(parts, kind) != 0
    assert parts.score == parts.baseline + getattr(parts, kind)


def test_no_proteins_give_no_predictions(models):
    assert profund.predict([], models) == []


def test_arrays_of_sequences_can_be_searched(toy):
    sequences = np.array(list(toy.new.values()))
    found = profund.search_proteins(sequences[:2], sequences, runtime=ONE_THREAD)
    assert {(a.query, a.target) for a in found if a.percent_identity == 100} == {
        ("1", "1"),
        ("2", "2"),
    }
