"""The nearest neighbour in domain composition (Cai & Doig 2004)."""

from dataclasses import dataclass

import numpy as np

from profund.arrays import Bools, Sparse
from profund.features.table import Features, Kind
from profund.learners.base import Examples, Learner, Predictor, Scores
from profund.learners.common import (
    NO_DOMAIN,
    blocks,
    classes_of_others,
    classes_present,
    occupied,
    unit_rows,
)
from profund.learners.neighbours import closest_members

NO_SHARED_DOMAIN = "no domain shared with a training protein"

_DECIMALS = 9
"""Cosines are rounded far above their rounding errors, so that equal ones compare equal."""


@dataclass(frozen=True)
class Nearest(Learner):
    """A class's value is minus the distance, 1 − cosine, to its nearest member."""

    @property
    def needs(self) -> tuple[Kind, ...]:
        return ("domains",)

    def fit(self, examples: Examples) -> "NearestPredictor":
        return NearestPredictor(unit_rows(examples.features["domains"]), examples.labels)

    def jackknife(self, examples: Examples) -> Scores:
        return self.fit(examples).score(examples.features, leave_out=True)


@dataclass(frozen=True)
class NearestPredictor(Predictor):
    directions: Sparse
    """The training proteins' domain vectors, at unit length."""
    labels: Bools

    def score(self, features: Features, *, leave_out: bool = False) -> Scores:
        """With `leave_out`, the proteins are the training proteins and do not see themselves."""
        queries, targets = unit_rows(features["domains"]), self.directions.T.tocsr()
        rows = np.arange(queries.shape[0])
        cosines = np.zeros((len(rows), self.labels.shape[1]))
        members = np.full(cosines.shape, -1)
        for block in blocks(len(rows), len(self.labels)):
            similarity = queries[block] @ targets
            similarity.data = similarity.data.round(_DECIMALS)
            cosines[block], members[block] = closest_members(
                similarity, self.labels, themselves=rows[block] if leave_out else None
            )
        present = classes_of_others(self.labels) if leave_out else classes_present(self.labels)
        values = np.where(present & cosines.any(axis=1, keepdims=True), cosines - 1, -np.inf)
        scores = Scores.of(values, no_call=NO_SHARED_DOMAIN, neighbours=members)
        scores.reasons[~occupied(queries)] = NO_DOMAIN
        return scores
