"""Learners that describe each class by the mean and scatter of its members' compositions."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Self

import numpy as np

from profund.arrays import Array, Bools, Floats
from profund.features.table import Features, Kind
from profund.learners.base import Examples, Learner, Scores
from profund.learners.common import NO_EXAMPLES, NO_RESIDUES, occupied

NEGLIGIBLE = 1e-12
"""A variance of frequencies that is no more than rounding error."""


@dataclass(frozen=True)
class Moments:
    """The size, mean and scatter of a set of points; or, along a first axis, of several sets."""

    count: Array
    mean: Floats
    scatter: Floats
    """The sum of the outer products of the points' offsets from the mean."""

    @classmethod
    def of(cls, points: Floats) -> Self:
        mean = mean_of(points)
        offsets = points - mean
        return cls(np.array(len(points)), mean, offsets.T @ offsets)

    def without(self, points: Floats) -> "Moments":
        """The moments with each of `points`, all members, left out in turn: rank-one downdates."""
        offsets = points - self.mean
        rest = np.maximum(self.count - 1, 1)
        return Moments(
            np.full(len(points), self.count - 1),
            self.mean - offsets / rest,
            self.scatter - self.count / rest * offsets[:, :, None] * offsets[:, None, :],
        )


class MomentLearner(Learner):
    """Passes over proteins with no known residues, which have no composition to speak of."""

    def points(self, features: Features) -> Floats:
        return points_of(features, self.needs)

    def usable(self, examples: Examples) -> tuple[Floats, Bools]:
        """The points and labels to learn from."""
        points = self.points(examples.features)
        rows = occupied(points)
        return points[rows], examples.labels[rows]

    def jackknife(self, examples: Examples) -> Scores:
        points = self.points(examples.features)
        values = np.full(examples.labels.shape, -np.inf)
        if (rows := occupied(points)).sum() > 1:
            values[rows] = self.left_out(points[rows], examples.labels[rows])
        return scores_of(values, points)

    @abstractmethod
    def left_out(self, points: Floats, labels: Bools) -> Floats:
        """The values of each of two or more points, from what is learned from the others."""


def points_of(features: Features, kinds: tuple[Kind, ...]) -> Floats:
    return np.hstack([features[kind] for kind in kinds], dtype=float)


def scores_of(values: Floats, points: Floats) -> Scores:
    empty = ~occupied(points)
    scores = Scores.of(np.where(empty[:, None], -np.inf, values), no_call=NO_EXAMPLES)
    scores.reasons[empty] = NO_RESIDUES
    return scores


def mean_of(points: Floats) -> Floats:
    """The mean, or the origin where there are no points."""
    return points.sum(axis=0) / max(len(points), 1)
