import re

import matplotlib as mpl
import numpy as np
from reports import specimens as made

from profund.reports import write_evaluation_report
from profund.reports.confusion import MOST_TABULATED, Confusion, Pair


def written(tmp_path, evaluation):
    write_evaluation_report(evaluation, tmp_path / "report.html")
    return (tmp_path / "report.html").read_text("utf-8")


def test_the_figures_are_shown_the_same_way_whatever_the_users_style(tmp_path, rng):
    evaluation = made.evaluation(rng, [made.HOSTILE, "b", "c"])
    page = written(tmp_path, evaluation)
    for result in evaluation.results:
        interval = result.metrics.intervals["accuracy"]
        assert f"{interval.low:.1%} to {interval.high:.1%}" in page
        assert f"<b>{result.metrics.accuracy:.1%}</b>" in page
    assert page.count('<div role="img"') == 3
    assert "like Pkinase, PF00069" in page
    assert "P00003" in page
    assert "<img" not in page
    ids = re.findall(r' id="(.*?)"', page)
    assert len(ids) == len(set(ids))
    with mpl.rc_context({"lines.markeredgewidth": 9, "text.usetex": True}):
        assert written(tmp_path, evaluation) == page


def test_scores_get_no_reliability_curve(tmp_path, rng):
    page = written(tmp_path, made.evaluation(rng, ["a", "b"], calibrated=False))
    assert page.count('<div role="img"') == 2
    assert "No call here has a probability" in page
    assert "No method here reads domains" in page


def test_a_method_may_make_no_call_at_all(tmp_path, rng):
    page = written(tmp_path, made.evaluation(rng, ["a", "b"], silent=True))
    assert "No protein got a call" in page
    assert not re.search(r"\b(None|nan)\b", page)


def test_confusion_runs_from_the_largest_class():
    confusion = Confusion([[1, 2, 1], [0, 9, 0]], ["small", "large"])
    assert confusion.table() == [("large", [9, 0, 0]), ("small", [2, 1, 1])]
    assert confusion.commonest() == [Pair("small", "large", 2, 0.5)]
    assert confusion.rival(0) is None
    assert confusion.cells() == [[0, 0, 9], [1, 0, 2], [1, 1, 1], [1, 2, 1]]


def test_small_classes_are_pooled_without_loss(rng):
    counts = rng.integers(3, size=(500, 501))
    names, rows = zip(*Confusion(counts.tolist(), made.terms(500)).table(), strict=True)
    assert names[-1] == "481 smaller classes"
    assert np.shape(rows) == (MOST_TABULATED, MOST_TABULATED + 1)
    assert np.sum(rows) == counts.sum()
    assert sum(row[-1] for row in rows) == counts[:, -1].sum()
