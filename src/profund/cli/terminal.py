"""Results laid out for the eye."""

import sys
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from profund.evaluation.metrics import Metrics
from profund.evaluation.results import Evaluation
from profund.predictions import Call, Prediction

_MOST_CLASSES, _MOST_CONFUSED, _MOST_LABELS = 40, 20, 3


def show_predictions(predictions: Sequence[Prediction]) -> None:
    rows = (
        [
            p.id,
            *map(_call, p.calls.values()),
            "\n".join(f"{d.start}-{d.end} {d.name}" if d.start else d.name for d in p.domains),
            p.note,
        ]
        for p in predictions
    )
    headings = ["id", *predictions[0].calls, "domains", "note"]
    if not any(prediction.note for prediction in predictions):
        headings.pop()
    _show("", headings, (row[: len(headings)] for row in rows), figures=False)


def show_evaluation(evaluation: Evaluation) -> None:
    metrics, first = evaluation.metrics, evaluation.results[0].method
    print(f"{metrics.n:,} proteins, {len(evaluation.classes)} classes: {evaluation.description}")
    print(f"The highest identity to a training protein is {evaluation.highest_identity:.1%}.")
    columns = [_headline(result.metrics) for result in evaluation.results]
    headings = [r.method + "\n(baseline)" * r.baseline for r in evaluation.results]
    _show("", ["", *headings], ([name, *(c[name] for c in columns)] for name in columns[0]))

    by_class = sorted(
        zip(evaluation.names, metrics.per_class.values(), strict=True), key=lambda x: -x[1].members
    )
    title = f"the {_MOST_CLASSES} largest classes" if by_class[_MOST_CLASSES:] else "class"
    _show(
        f"{first}, by {title}",
        ["class", "members", "coverage", "precision", "recall", "F1", "accuracy"],
        (
            [
                name,
                str(c.members),
                *map(_rate, (c.coverage, c.precision, c.recall, c.f1, c.accuracy)),
            ]
            for name, c in by_class[:_MOST_CLASSES]
        ),
    )
    _show(
        f"{first}, by identity to the nearest training protein",
        ["identity", "proteins", "coverage", "accuracy"],
        (
            [f"{b.low:.0%} to {b.high:.0%}", str(b.n), _rate(b.coverage), _rate(b.accuracy)]
            for b in metrics.by_identity
            if b.n
        ),
    )
    if len(evaluation.classes) <= _MOST_CONFUSED:
        numbered = enumerate(zip(evaluation.names, metrics.confusion, strict=True), 1)
        _show(
            f"{first}: true classes down, best labels across",
            ["", *(str(n + 1) for n in range(len(evaluation.names))), "none"],
            ([f"{n}: {name}", *map(str, counts)] for n, (name, counts) in numbered),
        )


def _headline(metrics: Metrics) -> dict[str, str]:
    interval = metrics.intervals.get("accuracy")
    plain = {
        "classes tied, on average": metrics.mean_tied,
        "macro-F1": metrics.macro_f1,
        "MCC": metrics.mcc,
        "micro AUPRC": metrics.micro_auprc,
        "Fmax": metrics.fmax,
        "calibration error": metrics.ece,
    }
    return {
        "coverage": _rate(metrics.coverage),
        "accuracy": _rate(metrics.accuracy),
        "95% interval": f"{100 * interval.low:.1f}-{interval.high:.1%}" if interval else "-",
        "accuracy, surest 79%": _rate(metrics.accuracy_surest_79),
        "accuracy, any tied": _rate(metrics.accuracy_any_tied),
    } | {name: "-" if value is None else f"{value:.3f}" for name, value in plain.items()}


def _rate(rate: float | None) -> str:
    return "-" if rate is None else f"{rate:.1%}"


def _call(call: Call) -> str:
    return "\n".join(
        x.name if x.probability is None else f"{x.name} {min(x.probability, 0.99):.0%}"
        for x in call.called[:_MOST_LABELS]
    )


def _show(
    title: str, headings: Sequence[str], rows: Iterable[Sequence[str]], *, figures: bool = True
) -> None:
    table = Table(box=box.SIMPLE_HEAD if figures else box.HORIZONTALS, show_lines=not figures)
    table.show_edge = table.pad_edge = False
    table.collapse_padding = figures
    for number, heading in enumerate(headings):
        side = "right" if figures and number else "left"
        table.add_column(_inert(heading), justify=side, overflow="fold")  # type: ignore[arg-type]
    for row in rows:
        table.add_row(*map(_inert, row))
    if figures:
        print(f"\n{title}".rstrip(" "), end="\n" if title else "")
    Console(width=None if sys.stdout.isatty() else 240).print(table)


def _inert(text: str) -> Text:
    """Neither markup nor a terminal's escape codes."""
    return Text("".join(c if c.isprintable() or c == "\n" else " " for c in text))
