import base64
import gc
import json
import re
import tracemalloc
import zlib

import pytest
from reports import specimens as made

from profund.errors import DataError
from profund.predictions import Call, Domain
from profund.reports import PredictionReport
from profund.reports import predictions as module
from profund.reports.summary import Summary

PAIR = made.model("m", ["a", "b"])


def written(tmp_path, models, predictions, **options):
    report = PredictionReport(models, **options)
    for prediction in predictions:
        assert report.add(prediction) is prediction
    report.write(tmp_path / "report.html")
    return (tmp_path / "report.html").read_text("utf-8")


def unpacked(page, kind):
    blocks = re.findall(f'class="packed-{kind}">(.*?)<', page)
    return [r for block in blocks for r in json.loads(zlib.decompress(base64.b64decode(block)))]


def plain(count):
    return (made.prediction(f"p{n}", {"m": made.call(PAIR, [0.8, 0.2])}) for n in range(count))


def test_every_protein_is_packed_in_order(tmp_path):
    page = written(tmp_path, [PAIR], plain(2100))
    assert [row[0] for row in unpacked(page, "rows")] == [f"p{n}" for n in range(2100)]
    assert len(unpacked(page, "evidence")) == 2100
    assert 'id="left-out"' not in page


def test_the_same_input_gives_the_same_bytes(tmp_path, rng):
    models = made.two_models()
    predictions = list(made.predictions(rng, models, 20))
    assert written(tmp_path, models, predictions) == written(tmp_path, models, predictions)


def test_past_the_limit_the_summary_counts_all(tmp_path):
    page = written(tmp_path, [PAIR], plain(30), limit=10)
    assert len(unpacked(page, "rows")) == 10
    assert "30 called" in page
    assert "the first 10 proteins and leaves out the other 20" in " ".join(page.split())


def test_bulky_proteins_reach_the_limit_sooner(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "MAX_BYTES", 200)
    page = written(tmp_path, [PAIR], plain(30))
    assert 0 < len(unpacked(page, "rows")) < 30
    assert 'id="left-out"' in page


def test_proteins_past_the_limit_take_no_memory():
    report = PredictionReport([PAIR], limit=0)
    tracemalloc.start()
    for prediction in plain(3000):
        report.add(prediction)
    gc.collect()  # also empties the interpreter's own lists of freed objects
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 30_000


def test_the_summary_counts_each_called_label_by_its_own_probability():
    model = made.model("m", ["a", "b", "c"], multilabel=True)
    summary = Summary([model])
    calls = [made.call(model, p) for p in ([0.5, 1.0, 0.1], [0.1, 0.3, 0.2])]
    for call in [*calls, Call(reason="too short")]:
        summary.add(made.prediction("p", {"m": call}))
    counts = summary.models[0]
    assert [(c.name, c.tiers) for c in counts.classes] == [("b", [1, 0, 1]), ("a", [0, 1, 0])]
    assert counts.histogram == [0, 0, 0, 1, 0, 0, 0, 0, 0, 1]
    assert (summary.proteins, counts.covered) == (3, 2)


def test_a_long_ranking_keeps_both_ends(tmp_path):
    model = made.model("m", made.terms(500))
    call = made.call(model, [1 / (n + 2) for n in range(500)])
    page = written(tmp_path, [model], [made.prediction("p", {"m": call})])
    [[_, [evidence]]] = unpacked(page, "evidence")
    assert evidence["classes"] == [*range(100), *range(480, 500)]
    assert evidence["skipped"] == 380


def test_odd_values_still_make_a_page(tmp_path):
    domain = Domain("f", "f", None, None, float("nan"), float("inf"))
    calls = {"m": Call(reason="no")}
    odd = made.prediction("\udc80", calls, description="x" * 5000, domains=[domain])
    page = written(tmp_path, [PAIR], [odd])
    assert unpacked(page, "rows")[0][:2] == ["\udc80", "x" * 1000 + "…"]
    assert unpacked(page, "evidence")[0][0] == [[None, None]]


def test_no_proteins_still_make_a_page(tmp_path):
    assert "Predictions for 0 proteins" in written(tmp_path, [PAIR], [])


def test_names_are_escaped(tmp_path):
    model = made.model(made.HOSTILE, [made.HOSTILE, "b"])
    prediction = made.prediction(made.HOSTILE, {model.name: made.call(model, [0.9, 0.1])})
    assert "<img" not in written(tmp_path, [model], [prediction])


def test_a_path_that_cannot_be_written_is_named(tmp_path):
    with pytest.raises(DataError, match=r"report\.html: cannot write"):
        written(tmp_path / "missing", [PAIR], [])
