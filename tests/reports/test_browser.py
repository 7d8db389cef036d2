"""Both reports in headless Chromium."""

from dataclasses import replace

import numpy as np
import pytest
from reports import specimens as made

from profund.predictions import Domain, Neighbour, Segment
from profund.reports import PredictionReport, write_evaluation_report

pytestmark = pytest.mark.oracle

MODELS = made.two_models()
FITS_THE_SCREEN = "document.documentElement.scrollWidth <= innerWidth"


def write(path, models, predictions):
    report = PredictionReport(models)
    for prediction in predictions:
        report.add(prediction)
    report.write(path)
    return path


@pytest.fixture(scope="module")
def predictions():
    return list(made.predictions(np.random.default_rng(0), MODELS, 300))


@pytest.fixture(scope="module")
def report(tmp_path_factory, predictions):
    return write(tmp_path_factory.mktemp("report") / "report.html", MODELS, predictions)


def listed(page):
    """The ids of the first rows."""
    page.wait_for_selector("#row-0")
    return page.locator("#rows .name b").all_text_contents()[:5]


def opened(page, id):
    page.locator("#panel[open] h2").get_by_text(id, exact=True).wait_for()
    return page.locator("#protein").text_content()


def test_filters_and_sorting(visit, report, predictions):
    page = visit(report)

    def expect(kept):
        assert listed(page) == [p.id for p in kept[:5]]
        assert page.text_content("#count").startswith(f"{len(kept)} ")

    expect(predictions)
    page.fill("#search", "PKINASE saccharomyces")
    kinases = [p for p in predictions if any("Pkinase" in d.name for d in p.domains)]
    expect(kinases)
    page.select_option("[name=feature]", "signal peptide")
    expect([p for p in kinases if any(s.kind == "signal peptide" for s in p.segments)])
    page.click("#clear")
    page.wait_for_selector("#clear", state="hidden")

    page.click("[data-sort=length]")
    expect(sorted(predictions, key=lambda p: -p.length))
    page.click("[data-sort=length]")
    expect(sorted(predictions, key=lambda p: p.length))
    page.click("[data-sort=length]")

    page.select_option("[name=class-0]", "none")
    expect([p for p in predictions if p.note])
    page.select_option("[name=class-0]", "")

    # A label need not be the best one to be filtered and sorted by.
    page.click(".classes [data-model='1'][data-class='1']")
    page.select_option("[name=probability-1]", "700-1000")
    page.click("[data-sort=probability][data-model='1']")
    chances = [
        (round(c.probability, 3), p)
        for p in predictions
        for c in p.calls["function"].called
        if c.label == "GO:0000001"
    ]
    expect([p for chance, p in sorted(chances, key=lambda pair: -pair[0]) if chance >= 0.7])


def test_the_keyboard_opens_a_protein_with_its_evidence(visit, report, predictions):
    page = visit(report)
    listed(page)
    for key in ("/", "Enter", "End", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    words = opened(page, predictions[-2].id)
    for call in predictions[-2].calls.values():
        assert call.ranking[-1].name in words
        assert call.neighbours[0].id in words
        assert f"score of {round(call.breakdown.score, 3):.2f}" in words
    assert "Least likely" in words
    for key in ("Home", *["ArrowDown"] * 7):
        page.keyboard.press(key)
    assert "No callunlike any training protein" in opened(page, "P00007")
    page.keyboard.press("Escape")
    assert not page.is_visible("#panel")
    assert page.evaluate("document.activeElement.id") == "table"


def test_a_phone_shows_the_protein_over_the_page(visit, report):
    page = visit(report, width=360)
    page.click("#row-1")
    opened(page, "P00001")
    assert page.locator("#panel").bounding_box()["width"] == 360
    page.click("#next")
    opened(page, "P00002")
    page.click("#close")
    assert page.evaluate(FITS_THE_SCREEN)


def test_text_stays_text_scores_stay_scores_and_drawings_are_to_scale(visit, tmp_path):
    text = made.HOSTILE
    model = made.model(text, [text, "b", "c"], method="nearest")
    call = made.call(model, [-0.25, -0.25, None], neighbours=(Neighbour(text, 0.5, 80, (text,)),))
    call = replace(call, ranking=tuple(replace(c, neighbour=text) for c in call.ranking))
    domains = [Domain(text, text, *place, None, None) for place in [(51, 150), (None, None)]]
    parts = {"domains": domains, "segments": [Segment("membrane strand", 61, 70)]}
    prediction = made.prediction(text, {text: call}, description=text, note=text, **parts)
    page = visit(write(tmp_path / "report.html", [model], [prediction]))
    assert listed(page) == [text]
    page.click("#row-0")
    words = opened(page, text)
    assert page.locator("img").count() == 0
    assert f"The nearest member of this class is {text}." in words
    assert "ties with 1 other class" in words
    assert page.locator(".scores .number").all_text_contents() == ["0.25", "0.25", "ruled out"]
    assert page.locator(".meter, .histogram").count() == 0
    chain, domain = (page.locator(f".drawing .{x}").bounding_box() for x in ("backbone", "domain"))
    assert domain["x"] - chain["x"] == pytest.approx(chain["width"] / 4, abs=1)
    assert domain["width"] == pytest.approx(chain["width"] / 2, abs=1)


def test_twenty_thousand_proteins_open_within_two_seconds(visit, tmp_path, predictions):
    many = (replace(predictions[n % 300], id=f"p{n}") for n in range(20_000))
    path = write(tmp_path / "report.html", MODELS, many)
    page = visit(write(tmp_path / "empty.html", MODELS, []))
    devtools = page.context.new_cdp_session(page)
    devtools.send("Performance.enable", {"timeDomain": "threadTicks"})
    listed(visit(path))
    # The page's CPU time, since other jobs on the machine stretch the clock's.
    metrics = {m["name"]: m["value"] for m in devtools.send("Performance.getMetrics")["metrics"]}
    assert 0 < metrics["TaskDuration"] < 2
    assert page.locator("#rows .row").count() < 40
    page.fill("#search", "p19999")
    page.click("#row-0")
    opened(page, "p19999")


def test_the_evaluation_sorts_and_reads_out_its_matrix(visit, tmp_path, rng):
    names = [made.HOSTILE, *made.terms(29)]
    evaluation = made.evaluation(rng, names, multilabel=True)
    write_evaluation_report(evaluation, tmp_path / "report.html")
    page = visit(tmp_path / "report.html", width=360)
    assert page.locator("img").count() == 0
    assert page.evaluate(FITS_THE_SCREEN)

    page.locator("#classes").get_by_role("button", name="F1").press("Enter")
    best = max(c.f1 or 0 for c in evaluation.metrics.per_class.values())
    assert evaluation.metrics.per_class[page.text_content("#classes tbody th")].f1 == best

    page.press("#heatmap", "ArrowLeft")
    row = evaluation.metrics.confusion[0]
    assert page.text_content("#cell") == f"{names[0]} → {names[0]}: {row[0]} of {sum(row)}"
