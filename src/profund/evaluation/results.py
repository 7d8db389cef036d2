"""The outcome of an evaluation."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from profund.evaluation.findings import Disagreement, TellingDomain
from profund.evaluation.metrics import Metrics
from profund.learners.base import Scores

SCHEMA_VERSION = 1


@dataclass(frozen=True)
class Result:
    method: str
    baseline: bool
    metrics: Metrics
    scores: Scores = field(repr=False)
    """A row for each of `Evaluation.ids`."""


@dataclass(frozen=True, repr=False)
class Evaluation:
    protocol: str
    description: str
    classes: tuple[str, ...]
    names: tuple[str, ...]
    """What each class is shown as."""
    multilabel: bool
    ids: tuple[str, ...]
    """The proteins that were scored."""
    highest_identity: float
    """Between one of them and a protein that it was scored from."""
    results: tuple[Result, ...]
    """The methods in the order given, then the baselines."""
    telling_domains: Mapping[str, tuple[TellingDomain, ...]]
    """By class. Empty unless a method reads domains."""
    disagreements: tuple[Disagreement, ...]
    """Of the first method, if it yields probabilities."""

    @property
    def metrics(self) -> Metrics:
        """Those of the first method."""
        return self.results[0].metrics

    def __repr__(self) -> str:
        return f"<Evaluation of {self.results[0].method}: {self.summary()}>"

    def summary(self) -> str:
        metrics = self.metrics
        accuracy = "no call"
        if metrics.accuracy is not None:
            interval = metrics.intervals["accuracy"]
            accuracy = (
                f"accuracy {metrics.accuracy:.1%} ({interval.low:.1%} to {interval.high:.1%})"
            )
        return (
            f"{accuracy} at {metrics.coverage:.1%} coverage, macro-F1 {metrics.macro_f1:.2f}, "
            f"on {metrics.n:,} proteins by {self.description}"
        )

    def as_dict(self) -> dict[str, Any]:
        """Plain data for JSON, with the first method's figures at the top level."""
        figures = [{"method": r.method, **asdict(r.metrics)} for r in self.results]
        return {
            "schema_version": SCHEMA_VERSION,
            "protocol": self.protocol,
            "description": self.description,
            "classes": list(self.classes),
            "names": list(self.names),
            "multilabel": self.multilabel,
            "highest_identity": self.highest_identity,
            **figures[0],
            "methods": [f for f, r in zip(figures, self.results, strict=True) if not r.baseline],
            "baselines": [f for f, r in zip(figures, self.results, strict=True) if r.baseline],
            "telling_domains": {c: list(map(asdict, d)) for c, d in self.telling_domains.items()},
            "disagreements": list(map(asdict, self.disagreements)),
        }
