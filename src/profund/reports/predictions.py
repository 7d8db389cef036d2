"""The report of `profund predict --html`."""

from collections.abc import Sequence
from typing import Any

from profund.files.streams import FilePath
from profund.model import Model
from profund.predictions import Prediction
from profund.reports.blocks import Blocks
from profund.reports.page import write_page
from profund.reports.records import LIKELIEST, Recorder
from profund.reports.summary import TIER_EDGES, Summary

MAX_PROTEINS = 60_000
MAX_BYTES = 80_000_000
"""Of what a browser must hold: the rows unpacked, and the evidence packed."""

_SCRIPTS = ("dom", "records", "drawing", "evidence", "panel", "query", "table", "predictions")


class PredictionReport:
    """Gathers predictions as they stream past, then writes them as one page.

    The page lists the first `limit` proteins, or fewer if they take over `MAX_BYTES`. The rest are
    counted in its summary and take no memory.
    """

    def __init__(self, models: Sequence[Model], *, limit: int = MAX_PROTEINS) -> None:
        self._models = tuple(models)
        self._limit = limit
        self._summary = Summary(models)
        self._recorder = Recorder(models)
        self._rows, self._evidence = Blocks(2048), Blocks(128)
        self._listed = 0

    def add(self, prediction: Prediction) -> Prediction:
        """Return `prediction`, so that this can be mapped over a stream."""
        self._summary.add(prediction)
        size = self._rows.plain_bytes + self._evidence.packed_bytes
        if self._listed < self._limit and size < MAX_BYTES:
            self._rows.append(self._recorder.row(prediction))
            self._evidence.append(self._recorder.evidence(prediction))
            self._listed += 1
        return prediction

    def write(self, path: FilePath) -> None:
        write_page(
            path,
            "predictions.html",
            styles=["predictions.css", "protein.css"],
            scripts=[f"{name}.js" for name in _SCRIPTS],
            summary=self._summary,
            listed=self._listed,
            rows=self._rows.packed(),
            evidence=self._evidence.packed(),
            settings={
                "models": [_described(model) for model in self._models],
                "blockLength": self._evidence.length,
                "likeliestKept": LIKELIEST,
                "tierEdges": TIER_EDGES,
            },
        )


def _described(model: Model) -> dict[str, Any]:
    return {
        "name": model.name,
        "method": model.method.name,
        "evidence": model.method.evidence,
        "calibrated": model.calibrated,
        "labels": model.classes,
        "names": model.names,
    }
