"""A prediction as the nested lists that `static/records.js` reads.

A *row* is what the table needs, for every protein at once. *Evidence* is read for one protein at a
time. Classes are their numbers in the model, and probabilities are whole thousandths.
"""

import math
from collections.abc import Sequence
from typing import Any

from profund.model import Model
from profund.predictions import Breakdown, Call, Prediction, RankedClass

LIKELIEST, LEAST_LIKELY = 100, 20
"""The ends that are kept of a longer ranking."""

MOST_CHARACTERS = 1000


def thousandths(probability: float) -> int:
    """Rounded as in the table of predictions: never to certainty."""
    return min(round(1000 * probability), 999)


class Recorder:
    def __init__(self, models: Sequence[Model]) -> None:
        self._models = {model.name: _ModelRecorder(model) for model in models}

    def row(self, prediction: Prediction) -> list[Any]:
        return [
            _clipped(prediction.id),
            _clipped(prediction.description),
            prediction.length,
            [model.called(prediction.calls[name]) for name, model in self._models.items()],
            [[d.family, d.name, d.start, d.end] for d in prediction.domains],
            [[s.kind, s.start, s.end] for s in prediction.segments],
            prediction.note,
        ]

    def evidence(self, prediction: Prediction) -> list[Any]:
        return [
            [[_short(d.score), _short(d.evalue, 2)] for d in prediction.domains],
            [model.evidence(prediction.calls[name]) for name, model in self._models.items()],
        ]


class _ModelRecorder:
    def __init__(self, model: Model) -> None:
        self._by_label = {label: number for number, label in enumerate(model.classes)}
        self._by_name = {name: number for number, name in enumerate(model.names)}
        self._calibrated = model.calibrated

    def called(self, call: Call) -> list[tuple[int, int | None]]:
        return [
            (self._by_label[c.label], None if c.probability is None else thousandths(c.probability))
            for c in call.called
        ]

    def evidence(self, call: Call) -> dict[str, Any]:
        if not call.called:
            return {"reason": call.reason}
        best, ranking = call.called[0], call.ranking or call.called
        kept = ranking[:LIKELIEST] + ranking[LIKELIEST:][-LEAST_LIKELY:]
        record: dict[str, Any] = {
            "classes": [self._by_label[entry.label] for entry in kept],
            "values": self._values(kept),
            "skipped": len(ranking) - len(kept),
            "neighbours": [
                [n.id, round(100 * n.identity), round(n.bits), [self._by_name[x] for x in n.labels]]
                for n in call.neighbours
            ],
        }
        if not self._calibrated:
            # Counted here, since rounding makes ties that are none.
            record["ties"] = sum(entry.score == best.score for entry in ranking) - 1
            record["members"] = [entry.neighbour for entry in kept]
        if call.breakdown:
            record |= _breakdown(call.breakdown)
        return record

    def _values(self, ranking: Sequence[RankedClass]) -> Sequence[float | None]:
        if self._calibrated:
            return [thousandths(entry.probability or 0) for entry in ranking]
        return [_short(entry.score) for entry in ranking]


def _breakdown(parts: Breakdown) -> dict[str, Any]:
    terms = parts.score, parts.baseline, parts.domains, parts.homologues, parts.embedding
    return {
        "terms": [round(term, 3) for term in terms],
        "votes": [[v.family, v.name, round(v.contribution, 3), v.spans] for v in parts.votes],
    }


def _short(value: float | None, digits: int = 4) -> float | None:
    return float(f"{value:.{digits}g}") if value is not None and math.isfinite(value) else None


def _clipped(text: str) -> str:
    return text if len(text) <= MOST_CHARACTERS else f"{text[:MOST_CHARACTERS]}…"
