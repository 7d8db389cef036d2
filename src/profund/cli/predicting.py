"""profund predict."""

import sys
from collections.abc import Iterable
from contextlib import closing
from itertools import chain, islice
from typing import Annotated

from typer import Option

from profund.cli import options as o

_READABLE = 40
"""Up to this many proteins are laid out for the eye in a terminal."""


def predict(
    proteins: o.Proteins,
    model: Annotated[
        list[str] | None,
        o.text(
            "-m",
            "--model",
            metavar="MODEL",
            help="membrane, function, yeast or a file. Repeatable. Default: the first two.",
        ),
    ] = None,
    output: o.Output = None,
    html: o.Html = None,
    ranked: Annotated[
        bool, Option("--ranked", help="A row for each class, with its score and neighbour.")
    ] = False,
    library: o.Library = None,
    hits: o.Hits = None,
    encoder: o.Encoder = None,
    exhaustive: o.Exhaustive = False,
    threads: o.Threads = None,
    no_cache: o.NoCache = False,
    device: o.Device = "cpu",
    scheduler: o.Scheduler = None,
) -> None:
    """Predict function and membrane type, or apply your own models.

    The output is TSV, or .csv, .xlsx, .parquet, or .jsonl with the evidence for each call.
    """
    from profund.files.streams import check_outputs, format_suffix
    from profund.files.tables import write_table
    from profund.jobs.predicting import iter_predictions, load_models
    from profund.model import DEFAULT_MODELS
    from profund.outputs import predictions as tables
    from profund.predictions import Prediction

    runtime = o.runtime(threads, no_cache, device, scheduler)
    models = load_models(model or DEFAULT_MODELS)
    own_libraries = [m.recipe.library.name for m in models if m.recipe.library]
    check_outputs(output, html, inputs=[proteins, *(model or ()), library, hits, *own_libraries])
    as_json = format_suffix(output) in tables.JSON_SUFFIXES
    evidence = bool(ranked or html or as_json)
    predictions = iter_predictions(
        proteins,
        models,
        library=library,
        hits=hits,
        encoder=encoder,
        exhaustive=exhaustive,
        evidence=evidence,
        runtime=runtime,
    )
    with closing(predictions):
        first = list(islice(predictions, _READABLE + 1))
        rows: Iterable[Prediction] = chain(first, predictions)
        if html:
            from profund.reports import PredictionReport

            report = PredictionReport(models)
            rows = map(report.add, rows)
        if ranked and not as_json:  # which holds the ranking anyway
            nearest = [m.name for m in models if m.method.name == "nearest"]
            write_table(output, tables.RANKING_COLUMNS, tables.ranking_rows(rows, nearest))
        elif output is None and len(first) <= _READABLE and sys.stdout.isatty():
            from profund.cli.terminal import show_predictions

            show_predictions(list(rows))
        else:
            tables.write_predictions(rows, output)
        if html:
            report.write(html)
