"""What `combined` has learned."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from profund.arrays import Floats, Ints, Sparse
from profund.features.table import Features
from profund.learners.base import Contributions, Predictor, Scores
from profund.learners.combined.calibration import Calibration
from profund.learners.combined.kernel import (
    Weights,
    domain_vectors,
    homologue_vectors,
    view_kernel,
)
from profund.learners.combined.scope import Scope
from profund.learners.combined.views import View, distances
from profund.learners.common import blocks

NO_EVIDENCE = "no domain or homologue in common with a training protein"


@dataclass(frozen=True)
class CombinedPredictor(Predictor):
    """A class's estimate is its share of the training set plus a term for each kind of evidence."""

    views: tuple[View, ...]
    weights: Weights
    landmarks: tuple[Ints, ...]
    """Training proteins, as points in each view."""
    by_landmark: Floats
    by_family: Sparse
    by_homologue: Floats
    by_mutual_homologue: Floats
    """These four have a column for each class."""
    calibration: Calibration
    scope: Scope | None

    def score(self, features: Features) -> Scores:
        return self.judge(features, *self._estimate(features))

    def judge(self, features: Features, estimates: Floats, nearest: Floats) -> Scores:
        """Scores from estimates, and from distances to the nearest training protein."""
        values = np.vstack(
            [
                self.calibration(estimates[block], remoteness(nearest[block]))
                for block in blocks(len(estimates), 16 * estimates.shape[1])
            ]
        )
        if self.scope:
            return Scores(values, self.scope.reasons(features, nearest))
        blank = np.isclose(estimates, self.calibration.prior).all(axis=1)
        return Scores(values, np.where(blank, NO_EVIDENCE, "").astype(object))

    def explain(self, features: Features, classes: Ints) -> Contributions:
        rows = np.arange(len(classes))
        domains = sparse.csr_array((len(classes), 0))
        if "domains" in features:
            vectors = domain_vectors(features["domains"])
            domains = sparse.csr_array(vectors * self.by_family.T.tocsr()[classes])
        homologues, embedding = (
            np.broadcast_to(term, (len(classes), len(self.calibration.prior)))[rows, classes]
            for term in (self._from_homologues(features), self._from_embedding(features)[0])
        )
        return Contributions(self.calibration.prior[classes], domains, homologues, embedding)

    def _estimate(self, features: Features) -> tuple[Floats, Floats]:
        embedding, nearest = self._from_embedding(features)
        estimates = self.calibration.prior + embedding + self._from_homologues(features)
        if "domains" in features:
            estimates += (domain_vectors(features["domains"]) @ self.by_family).toarray()
        return estimates, nearest

    def _from_homologues(self, features: Features) -> Floats | float:
        if "homologues" not in features:
            return 0.0
        vectors, mutual = homologue_vectors(features["homologues"])
        return vectors @ self.by_homologue + mutual @ self.by_mutual_homologue

    def _from_embedding(self, features: Features) -> tuple[Floats, Floats]:
        size = next(iter(features.values())).shape[0]
        terms, nearest = np.zeros((size, len(self.calibration.prior))), np.zeros(size)
        if self.views:
            coefficients = self.by_landmark.astype(float)
            placed = [view(features) for view in self.views]
            for block in blocks(size, len(coefficients)):
                points = [view[block] for view in placed]
                terms[block] = view_kernel(points, self.landmarks, self.weights) @ coefficients
                nearest[block] = distances(points[0], self.landmarks[0]).min(axis=1)
        return terms, nearest


def remoteness(nearest: Floats) -> Floats:
    """Distances to the nearest training protein, on a scale from -1 to 1."""
    return (nearest - 0.2) / (nearest + 0.2)
