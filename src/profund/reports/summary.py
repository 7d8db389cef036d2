"""Counts over any number of predictions, in constant memory."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from profund.model import Model
from profund.predictions import Call, Prediction
from profund.reports.records import thousandths

TIER_EDGES = (500, 900)
"""In thousandths: where calls turn from doubtful to likely, and from likely to confident."""

_BINS = 10


@dataclass
class ClassCount:
    number: int
    name: str
    tiers: list[int] = field(default_factory=lambda: [0] * (len(TIER_EDGES) + 1))
    """Its calls, from the doubtful up. A call with no probability counts in the last."""

    @property
    def total(self) -> int:
        return sum(self.tiers)


class ModelSummary:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.covered = 0
        self.histogram = [0] * _BINS
        """The best labels, by tenths of probability."""
        named = enumerate(zip(model.classes, model.names, strict=True))
        self._classes = {label: ClassCount(number, name) for number, (label, name) in named}

    def add(self, call: Call) -> None:
        self.covered += bool(call.called)
        if call.confidence is not None:
            self.histogram[thousandths(call.confidence) * _BINS // 1000] += 1
        for entry in call.called:
            probability = 1 if entry.probability is None else entry.probability
            self._classes[entry.label].tiers[_tier(thousandths(probability))] += 1

    @property
    def classes(self) -> list[ClassCount]:
        """Those that were called, the commonest first."""
        return sorted((c for c in self._classes.values() if c.total), key=lambda c: -c.total)

    @property
    def bin_tiers(self) -> list[int]:
        return [_tier(number * 1000 // _BINS) for number in range(_BINS)]


class Summary:
    def __init__(self, models: Sequence[Model]) -> None:
        self.models = [ModelSummary(model) for model in models]
        self.proteins = 0
        self.having: Counter[str] = Counter()
        """The proteins with a `domain`, and with each kind of segment."""

    def add(self, prediction: Prediction) -> None:
        self.proteins += 1
        self.having.update({segment.kind for segment in prediction.segments})
        self.having["domain"] += bool(prediction.domains)
        for summary in self.models:
            summary.add(prediction.calls[summary.model.name])


def _tier(probability: int) -> int:
    return bisect_right(TIER_EDGES, probability)
