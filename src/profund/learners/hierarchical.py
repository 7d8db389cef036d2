"""Any learner, made to respect a hierarchy of classes."""

from dataclasses import dataclass, replace

import numpy as np

from profund.arrays import Floats, Ints, Sparse
from profund.features.table import Features, Kind
from profund.learners.base import Contributions, Examples, Learner, Predictor, Scores
from profund.learners.calls import LIKELY


@dataclass(frozen=True)
class Hierarchical(Learner):
    """No class scores above its parent. The best is the likely class that says most."""

    learner: Learner
    ancestry: Sparse
    """(classes, classes): true where the column is the row or one of its ancestors."""

    @property
    def calibrated(self) -> bool:
        return self.learner.calibrated

    @property
    def needs(self) -> tuple[Kind, ...]:
        return self.learner.needs

    def fit(self, examples: Examples) -> "HierarchicalPredictor":
        information = _information(examples.labels.sum(axis=0), len(examples), self.ancestry)
        predictor = self.learner.fit(examples)
        return HierarchicalPredictor(predictor, self.ancestry, information, self.calibrated)

    def jackknife(self, examples: Examples) -> Scores:
        members = examples.labels.sum(axis=0) - examples.labels
        information = _information(members, len(examples) - 1, self.ancestry)
        scores = self.learner.jackknife(examples)
        return _constrain(scores, self.ancestry, information, calibrated=self.calibrated)


@dataclass(frozen=True)
class HierarchicalPredictor(Predictor):
    predictor: Predictor
    ancestry: Sparse
    information: Floats
    calibrated: bool

    def score(self, features: Features) -> Scores:
        scores = self.predictor.score(features)
        return _constrain(scores, self.ancestry, self.information, calibrated=self.calibrated)

    def explain(self, features: Features, classes: Ints) -> Contributions | None:
        return self.predictor.explain(features, classes)


def _information(members: Ints, proteins: int, ancestry: Sparse) -> Floats:
    """How surprising each class is. A child with all of its parent's members still says more."""
    return -np.log((members + 1) / (proteins + 2)) * (1 + 0.02 * ancestry.sum(axis=1))


def _constrain(
    scores: Scores, ancestry: Sparse, information: Floats, *, calibrated: bool
) -> Scores:
    values = _extreme(np.maximum, scores.values, ancestry.T.tocsr())
    eligible = values == values.max(axis=1, keepdims=True)
    if calibrated:
        # Raising the parents and lowering the children are both consistent, and so is their mean.
        values = (values + _extreme(np.minimum, scores.values, ancestry)) / 2
        eligible = values >= np.minimum(values.max(axis=1, keepdims=True), LIKELY)
        information = information * values
    return replace(scores, values=values, best=np.where(eligible, information, -1).argmax(axis=1))


def _extreme(choose: np.ufunc, values: Floats, relatives: Sparse) -> Floats:
    columns = np.split(relatives.indices, relatives.indptr[1:-1])
    return np.column_stack([choose.reduce(values[:, family], axis=1) for family in columns])
