"""The nearest class mean in amino acid composition, by three distances."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from profund.arrays import Array, Bools, Floats
from profund.features.table import Features, Kind
from profund.learners.base import Examples, Predictor, Scores
from profund.learners.common import blocks, classes_of_others, classes_present
from profund.learners.covariance import squared_distance, whitener
from profund.learners.moments import MomentLearner, Moments, mean_of, points_of, scores_of


class _Centroid(MomentLearner):
    """A class's value is minus the distance to its mean."""

    order: ClassVar[int] = 2
    """Of the norm that measures the distance."""

    @property
    def needs(self) -> tuple[Kind, ...]:
        return ("composition",)

    def fit(self, examples: Examples) -> "CentroidPredictor":
        points, labels = self.usable(examples)
        means = _means(points, labels)
        return CentroidPredictor(
            classes_present(labels), means, self.order, self._whitener(points, labels, means)
        )

    def left_out(self, points: Floats, labels: Bools) -> Floats:
        means, counts = _means(points, labels), labels.sum(axis=0)
        # Without one of its n members, a mean lies n / (n − 1) times as far from that member.
        stretch = np.where(labels, counts / np.maximum(counts - 1, 1), 1)
        distances = stretch * self._distances_to_whole(points, labels, means, stretch)
        return np.where(classes_of_others(labels), -distances, -np.inf)

    def _whitener(self, points: Floats, labels: Bools, means: Floats) -> Floats | None:
        return None

    def _distances_to_whole(
        self, points: Floats, labels: Bools, means: Floats, stretch: Floats
    ) -> Floats:
        """Distances to the means of the whole classes, in the metric learned without the point."""
        return _distances(points, means, self.order, None)


@dataclass(frozen=True)
class Hamming(_Centroid):
    """The least sum of absolute differences, which the papers call the Hamming distance."""

    order: ClassVar[int] = 1


@dataclass(frozen=True)
class Euclidean(_Centroid):
    """The least Euclidean distance."""


@dataclass(frozen=True)
class Mahalanobis(_Centroid):
    """The least Mahalanobis distance, under the covariance within classes, pooled over them all."""

    def _whitener(self, points: Floats, labels: Bools, means: Floats) -> Floats:
        scatter = _pooled_scatter(points, labels, means)
        return whitener(scatter, _freedom(labels.sum(axis=0)), Moments.of(points))

    def _distances_to_whole(
        self, points: Floats, labels: Bools, means: Floats, stretch: Floats
    ) -> Floats:
        scatter, everyone = _pooled_scatter(points, labels, means), Moments.of(points)
        freedom = _freedom(labels.sum(axis=0) - labels)
        distances = np.empty(labels.shape)
        for block in blocks(len(points), scatter.size + means.size):
            offsets = points[block, None] - means
            lost = ((labels[block] * stretch[block])[..., None] * offsets).mT @ offsets
            whiten = whitener(scatter - lost, freedom[block], everyone.without(points[block]))
            distances[block] = np.sqrt(squared_distance(offsets, whiten[:, None]))
        return distances


@dataclass(frozen=True)
class CentroidPredictor(Predictor):
    present: Bools
    means: Floats
    order: int
    whiten: Floats | None

    def score(self, features: Features) -> Scores:
        points = points_of(features, ("composition",))
        distances = _distances(points, self.means, self.order, self.whiten)
        return scores_of(np.where(self.present, -distances, -np.inf), points)


def _means(points: Floats, labels: Bools) -> Floats:
    return np.array([mean_of(points[members]) for members in labels.T])


def _pooled_scatter(points: Floats, labels: Bools, means: Floats) -> Floats:
    rows, columns = labels.nonzero()
    offsets = points[rows] - means[columns]
    return offsets.T @ offsets


def _freedom(counts: Array) -> Array:
    return np.maximum(counts - 1, 0).sum(axis=-1)


def _distances(points: Floats, means: Floats, order: int, whiten: Floats | None) -> Floats:
    if whiten is None:
        columns = [np.linalg.norm(points - mean, order, axis=1) for mean in means]
    else:
        columns = [np.sqrt(squared_distance(points - mean, whiten)) for mean in means]
    return np.column_stack(columns)
