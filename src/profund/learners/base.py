"""What every learner provides, so that training, saving and evaluating are written once."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from profund.arrays import Array, Bools, Floats, Ints, Sparse
from profund.features.table import Features, Kind, select


@dataclass(frozen=True)
class Examples:
    """Labelled proteins to learn from. A class may have no member here."""

    features: Features
    labels: Bools
    """(proteins, classes), with at least one class in each row."""
    clusters: Ints
    """Relatives share a number. A learner that tunes itself holds them out together."""

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: Ints) -> "Examples":
        features = select(self.features, rows, training=rows)
        return Examples(features, self.labels[rows], self.clusters[rows])


@dataclass(frozen=True)
class Scores:
    """How well each class fits each protein."""

    values: Floats
    """(proteins, classes). Higher is better, equal values tie, and -inf rules a class out."""
    reasons: Array
    """Why a protein gets no call, or "" where it gets one: an array of `str` objects."""
    neighbours: Ints | None = None
    """(proteins, classes). The training row behind each value, or -1, where the rule has one."""
    best: Ints | None = None
    """Each protein's best class, where a hierarchy has chosen one that may not be the highest."""

    @classmethod
    def of(cls, values: Floats, *, no_call: str = "", neighbours: Ints | None = None) -> Self:
        """Scores in which a protein with every class ruled out gets the reason `no_call`."""
        reasons = np.where(np.isneginf(values).all(axis=1), no_call, "").astype(object)
        return cls(values, reasons, neighbours)

    @classmethod
    def gather(cls, parts: Sequence[tuple[Ints, "Scores"]]) -> Self:
        """Join the scores of separate sets of rows, in the order of the row numbers."""
        order = np.argsort(np.concatenate([rows for rows, _ in parts]))
        values = np.concatenate([part.values for _, part in parts])
        reasons = np.concatenate([part.reasons for _, part in parts])
        best = [part.best for _, part in parts if part.best is not None]
        return cls(
            values[order], reasons[order], best=np.concatenate(best)[order] if best else None
        )

    @property
    def covered(self) -> Bools:
        return self.reasons == ""


@dataclass(frozen=True)
class Contributions:
    """What each protein's score for one class is made of. The four parts add up to it."""

    baseline: Floats
    domains: Sparse
    """(proteins, families)."""
    homologues: Floats
    embedding: Floats


class Predictor(ABC):
    """What a learner has learned.

    Subclasses are frozen dataclasses of plain data (numbers, text, arrays, sparse arrays and other
    such dataclasses), which is what a model file stores.
    """

    @abstractmethod
    def score(self, features: Features) -> Scores:
        """Score proteins, each regardless of the others."""

    def explain(self, features: Features, classes: Ints) -> Contributions | None:
        """The parts of each protein's score for its entry in `classes`, if scores are sums."""
        return None


class Learner(ABC):
    """A method's rule and the features that it reads. Subclasses are frozen dataclasses."""

    @property
    def calibrated(self) -> bool:
        """Whether the scores are probabilities."""
        return False

    @property
    @abstractmethod
    def needs(self) -> tuple[Kind, ...]:
        """The kinds of features that the rule reads."""

    @abstractmethod
    def fit(self, examples: Examples) -> Predictor: ...

    def hold_out(self, examples: Examples, folds: Iterable[Ints]) -> Scores:
        """Score each fold of rows with what is learned from all the other rows."""
        parts = []
        for held in folds:
            rest = np.setdiff1d(np.arange(len(examples)), held)
            features = select(examples.features, held, training=rest)
            parts.append((held, self.fit(examples.take(rest)).score(features)))
        return Scores.gather(parts)

    def check_jackknife(self, proteins: int) -> None:  # noqa: B027 (most have no limit)
        """Refuse too many proteins, before their features are computed."""

    def jackknife(self, examples: Examples) -> Scores:
        """Score each protein from all the others. Subclasses do so without refitting."""
        return self.hold_out(examples, np.arange(len(examples))[:, None])
