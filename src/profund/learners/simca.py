"""SIMCA: a principal component model of each class, on amino acid and pair composition."""

from dataclasses import dataclass

import numpy as np

from profund.arrays import Bools, Floats
from profund.errors import UsageError
from profund.features.table import Features, Kind
from profund.learners.base import Examples, Predictor, Scores
from profund.learners.common import blocks, classes_present
from profund.learners.moments import NEGLIGIBLE, MomentLearner, mean_of, points_of, scores_of

_KINDS: tuple[Kind, ...] = ("composition", "pairs")
_BISECTIONS = 52  # the bits of a double


@dataclass(frozen=True)
class Simca(MomentLearner):
    """A class's value is minus a protein's squared residual, over that of a typical member."""

    components: int = 10
    """At most so many for each class, and at most half of its degrees of freedom."""
    scaled: bool = True
    """Whether residuals are set against the class's own. That favours the most varied class."""

    def __post_init__(self) -> None:
        if self.components < 0:
            raise UsageError(f"expected 0 or more components, found {self.components}")

    @property
    def needs(self) -> tuple[Kind, ...]:
        return _KINDS

    def fit(self, examples: Examples) -> "SimcaPredictor":
        points, labels = self.usable(examples)
        overall = np.sum((points - mean_of(points)) ** 2) / max(len(points) - 1, 1)
        models = tuple(self._model(*_principal(points[rows]), rows.sum()) for rows in labels.T)
        return SimcaPredictor(classes_present(labels), models, float(overall))

    def left_out(self, points: Floats, labels: Bools) -> Floats:
        size = len(points)
        squares = np.sum((points - mean_of(points)) ** 2, axis=1)
        overall = (squares.sum() - squares * size / (size - 1)) / max(size - 2, 1)
        values = np.full(labels.shape, -np.inf)
        for column, members in zip(values.T, labels.T, strict=True):
            count = members.sum()
            mean, spectrum, axes = _principal(points[members])
            if count > 0:
                model = self._model(mean, spectrum, axes, count)
                column[:] = _value(model.residuals(points), model.typical, overall)
            if count > 1:
                coordinates = (points[members] - mean) @ axes.T
                residuals, typical = self._without_each(coordinates, spectrum)
                column[members] = _value(residuals, typical, overall[members])
            else:
                column[members] = -np.inf
        return values

    def _kept(self, count: int, dimensions: int) -> int:
        return max(0, min(self.components, (count - 1) // 2, dimensions - 1))

    def _model(self, mean: Floats, spectrum: Floats, axes: Floats, count: int) -> "ClassModel":
        kept = self._kept(count, len(spectrum))
        typical = spectrum[kept:].sum() / max(count - 1 - kept, 1) if self.scaled else 1
        return ClassModel(mean, axes[:kept][spectrum[:kept] > NEGLIGIBLE], float(typical))

    def _without_each(self, coordinates: Floats, spectrum: Floats) -> tuple[Floats, Floats]:
        """Each member's residual from the model of the other members, and their typical one."""
        count = len(coordinates)
        kept = self._kept(count - 1, len(spectrum))
        stretch = count / (count - 1)
        # In the class's own axes, leaving z out takes stretch × zzᵀ from a diagonal scatter.
        losses = stretch * coordinates**2
        eigenvalues, explained = np.empty((2, count, kept))
        for block in blocks(count, kept * len(spectrum)):
            eigenvalues[block], explained[block] = _downdate(spectrum, losses[block], kept)
        lost = losses.sum(axis=1)
        residuals = stretch * (lost - explained.sum(axis=1, where=eigenvalues > NEGLIGIBLE))
        unexplained = spectrum.sum() - lost - eigenvalues.sum(axis=1)
        return residuals, unexplained / max(count - 2 - kept, 1) if self.scaled else np.ones(count)


@dataclass(frozen=True)
class ClassModel:
    mean: Floats
    axes: Floats
    typical: float
    """The members' squared residual, for each degree of freedom; or 1, for no scaling."""

    def residuals(self, points: Floats) -> Floats:
        offsets = points - self.mean
        # Unlike BLAS, einsum rounds alike in any batch.
        along = np.einsum("ij,kj->ik", offsets, self.axes)
        return (offsets**2).sum(axis=1) - (along**2).sum(axis=1)


@dataclass(frozen=True)
class SimcaPredictor(Predictor):
    present: Bools
    models: tuple[ClassModel, ...]
    overall: float
    """The total variance of the training proteins."""

    def score(self, features: Features) -> Scores:
        points = points_of(features, _KINDS)
        columns = [_value(m.residuals(points), m.typical, self.overall) for m in self.models]
        return scores_of(np.where(self.present, np.column_stack(columns), -np.inf), points)


def _principal(points: Floats) -> tuple[Floats, Floats, Floats]:
    """The mean, and the scatter's eigenvalues and axes, the largest first."""
    mean = mean_of(points)
    _, singular_values, axes = np.linalg.svd(points - mean, full_matrices=False)
    return mean, singular_values**2, axes


def _value(residuals: Floats, typical: Floats | float, overall: Floats | float) -> Floats:
    """A class that its model fits exactly has no scale of its own, and takes everyone's."""
    return -residuals / np.where(typical > NEGLIGIBLE, typical, np.maximum(overall, NEGLIGIBLE))


def _downdate(spectrum: Floats, squares: Floats, kept: int) -> tuple[Floats, Floats]:
    """The largest eigenvalues of diag(spectrum) − vvᵀ, and v's squared projections on their axes.

    Each row of `squares` holds the squared components of one v. The eigenvalues are the roots m of
    Σ v² / (spectrum − m) = 1, and one lies between each two neighbours in the spectrum.
    """
    # A component of exactly 0 would put a root on a pole, where the projection is 0 / 0.
    squares = np.maximum(squares, NEGLIGIBLE * spectrum[0] + np.finfo(float).tiny)[:, None]
    high = np.tile(spectrum[:kept], (len(squares), 1))
    low = np.tile(spectrum[1 : kept + 1], (len(squares), 1))
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        for _ in range(_BISECTIONS):
            middle = (low + high) / 2
            gaps = spectrum - middle[..., None]
            beyond = (squares / gaps).sum(axis=2) > 1
            low, high = np.where(beyond, low, middle), np.where(beyond, middle, high)
        return middle, 1 / (squares / gaps**2).sum(axis=2)
