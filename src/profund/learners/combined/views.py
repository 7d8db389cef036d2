"""The embedding as points with small whole coordinates, a set for each view.

Whole coordinates keep a model small, and make distances exact whatever else is in the batch.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from profund.arrays import Floats, Ints
from profund.features.table import Features
from profund.learners.common import blocks

TRAITS = -1
"""In place of a view's number."""

_RADIUS = 90  # of the training proteins about their centre, as a root mean square
_COMPONENTS = 160
_FEWEST_TO_PROJECT, _MOST_TO_FIT = 4000, 10_000  # fewer would fit their components too well


@dataclass(frozen=True)
class View:
    number: int
    centre: Floats
    scale: Floats
    axes: Floats | None
    """Principal components, for a large training set. What they miss is one more coordinate."""

    @classmethod
    def fit(cls, features: Features, number: int) -> Self:
        rows = _rows(features, number)
        sample = rows[:: -(-len(rows) // _MOST_TO_FIT)].astype(np.float32)
        centre, spread = sample.mean(axis=0), sample.std(axis=0)
        scale = _RADIUS / np.sqrt(len(centre)) / np.maximum(spread, 0.05 * spread.mean() + 1e-6)
        axes = None
        if len(rows) >= _FEWEST_TO_PROJECT and len(centre) > _COMPONENTS:
            standard = (sample - centre) * scale
            axes = np.linalg.eigh(standard.T @ standard)[1][:, -_COMPONENTS:].astype(np.float16)
        return cls(number, centre, scale.astype(np.float32), axes)

    def __call__(self, features: Features) -> Ints:
        rows = _rows(features, self.number)
        return np.vstack([self._place(rows[block]) for block in blocks(*rows.shape)])

    def _place(self, rows: Floats) -> Ints:
        points = (rows.astype(float) - self.centre) * self.scale
        if self.axes is not None:
            along = points @ self.axes.astype(float)
            missed = np.square(points).sum(axis=1) - np.square(along).sum(axis=1)
            points = np.column_stack([along, np.sqrt(np.maximum(missed, 0))])
        return np.rint(points).clip(-127, 127).astype(np.int8)


def fit_views(features: Features) -> tuple[View, ...]:
    if "embedding" not in features:
        return ()
    numbers = (*range(features["embedding"].shape[1]), TRAITS)
    return tuple(View.fit(features, number) for number in numbers)


def distances(points: Ints, others: Ints) -> Floats:
    """Squared, on a scale where two training proteins are 1 apart on average."""
    a, b = points.astype(np.float32), others.astype(np.float32)
    squares = (-2 * a) @ b.T
    squares += np.square(a).sum(axis=1)[:, None]
    squares += np.square(b).sum(axis=1)
    squares /= 2 * _RADIUS**2
    return squares


def _rows(features: Features, number: int) -> Floats:
    return features["traits"] if number == TRAITS else features["embedding"][:, number]
