"""The report of `profund evaluate --html` and `profund train --html`."""

from profund.evaluation.results import Evaluation
from profund.files.streams import FilePath
from profund.reports.confusion import Confusion
from profund.reports.page import write_page


def write_evaluation_report(evaluation: Evaluation, path: FilePath) -> None:
    """Write one page: every method beside the baselines, then the first method in detail."""
    from profund.reports import charts  # Matplotlib is slow to import, and only this needs it.

    write_page(
        path,
        "evaluation.html",
        styles=["evaluation.css"],
        scripts=["sorting.js", "heatmap.js"],
        evaluation=evaluation,
        metrics=evaluation.metrics,
        method=evaluation.results[0].method,
        confusion=Confusion(evaluation.metrics.confusion, evaluation.names),
        legend=charts.legend(evaluation.results),
        curves=charts.curves(evaluation.results),
    )
