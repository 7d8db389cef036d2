"""The covariant discriminant (Chou & Elrod 1999) on pseudo amino acid composition."""

from dataclasses import dataclass

import numpy as np

from profund.arrays import Bools, Floats
from profund.features.table import Features, Kind
from profund.learners.base import Examples, Predictor, Scores
from profund.learners.common import blocks, classes_present
from profund.learners.covariance import is_singular, log_determinant, squared_distance, whitener
from profund.learners.moments import MomentLearner, Moments, points_of, scores_of


@dataclass(frozen=True)
class Covariant(MomentLearner):
    """A class's value is −((x − μ)ᵀC⁻¹(x − μ) + ln det C). Only a singular C is shrunk."""

    @property
    def needs(self) -> tuple[Kind, ...]:
        return ("pseaac",)

    def fit(self, examples: Examples) -> "CovariantPredictor":
        points, labels = self.usable(examples)
        everyone = Moments.of(points)
        classes = [Moments.of(points[members]) for members in labels.T]
        return CovariantPredictor(
            present=classes_present(labels),
            means=np.array([moments.mean for moments in classes]),
            whiteners=np.array([_whitener(moments, everyone) for moments in classes]),
        )

    def left_out(self, points: Floats, labels: Bools) -> Floats:
        values = np.full(labels.shape, -np.inf)
        everyone = Moments.of(points)
        for column, members in zip(values.T, labels.T, strict=True):
            whole = Moments.of(points[members])
            shrunk = is_singular(whole.scatter, whole.count - 1)
            if whole.count > 1:
                rows = np.flatnonzero(members)
                for block in blocks(len(rows), whole.scatter.size):
                    held = points[rows[block]]
                    rest = whole.without(held)
                    whiten = _whitener(rest, everyone.without(held))
                    column[rows[block]] = _discriminant(held - rest.mean, whiten)
            if whole.count > 0:
                rows = np.flatnonzero(~members)
                for block in blocks(len(rows), whole.scatter.size):
                    held = points[rows[block]]
                    # An outsider bears on a class only through what it is shrunk towards.
                    whiten = _whitener(whole, everyone.without(held) if shrunk else everyone)
                    column[rows[block]] = _discriminant(held - whole.mean, whiten)
        return values


@dataclass(frozen=True)
class CovariantPredictor(Predictor):
    present: Bools
    means: Floats
    whiteners: Floats

    def score(self, features: Features) -> Scores:
        points = points_of(features, ("pseaac",))
        values = np.full((len(points), len(self.present)), -np.inf)
        for column in np.flatnonzero(self.present):
            values[:, column] = _discriminant(points - self.means[column], self.whiteners[column])
        return scores_of(values, points)


def _whitener(moments: Moments, everyone: Moments) -> Floats:
    return whitener(moments.scatter, np.maximum(moments.count - 1, 0), everyone)


def _discriminant(offsets: Floats, whiten: Floats) -> Floats:
    return -(squared_distance(offsets, whiten) + log_determinant(whiten))
