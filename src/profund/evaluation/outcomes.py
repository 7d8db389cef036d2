"""What became of each protein, and the rates that follow by counting."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from profund.arrays import Array, Bools, Floats, Ints
from profund.learners.base import Scores
from profund.learners.calls import best_class, called, tied_best

RESAMPLES = 1000


@dataclass(frozen=True)
class Interval:
    """A 95% bootstrap percentile interval."""

    low: float
    high: float


@dataclass(frozen=True)
class Outcomes:
    """Calls set against the truth, with a row for each protein."""

    labels: Bools
    calls: Bools
    best: Ints
    tied: Bools
    covered: Bools
    correct: Bools
    """Whether the one best class is true."""
    any_tied: Bools
    """Whether any class tied for best is true."""

    @classmethod
    def of(cls, scores: Scores, labels: Bools, *, calibrated: bool, multilabel: bool) -> Self:
        best, tied, covered = best_class(scores), tied_best(scores), scores.covered
        return cls(
            labels=labels,
            calls=called(scores, calibrated=calibrated, multilabel=multilabel),
            best=best,
            tied=tied,
            covered=covered,
            correct=covered & labels[np.arange(len(labels)), best],
            any_tied=np.any(tied & labels, axis=1),
        )

    def rates(self, weights: Array) -> dict[str, Floats]:
        """The headline rates under each row of protein `weights`; NaN where one is undefined."""
        hits, calls, members = (
            weights @ sparse.csr_array(pairs, dtype=float)
            for pairs in (self.calls & self.labels, self.calls, self.labels)
        )
        covered = weights @ self.covered
        with np.errstate(invalid="ignore"):
            f1 = 2 * hits / (calls + members)
            return {
                "coverage": covered / weights.sum(axis=1),
                "accuracy": weights @ self.correct / covered,
                "accuracy_any_tied": weights @ self.any_tied / covered,
                "macro_f1": f1.mean(axis=1, where=members > 0),
            }

    def intervals(self, clusters: Ints, *, seed: int) -> dict[str, Interval]:
        """An interval for each defined rate, from resampling whole clusters."""
        distinct, numbers = np.unique(clusters, return_inverse=True)
        size, rng = len(distinct), np.random.default_rng(seed)

        def resample() -> Floats:
            return np.bincount(rng.integers(size, size=size), minlength=size)[numbers].astype(float)

        at_once = 50  # bounds the memory that the weights take
        batches = [
            self.rates(np.array([resample() for _ in range(at_once)]))
            for _ in range(RESAMPLES // at_once)
        ]
        samples = {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}
        return {
            name: Interval(*np.nanquantile(sample, [0.025, 0.975]).tolist())
            for name, sample in samples.items()
            if not np.isnan(sample).all()
        }
