"""Choosing the kernels' weights: those with the least leave-one-out error in the training set."""

import numpy as np

from profund.arrays import Bools, Floats, Ints
from profund.learners.combined.kernel import Placed, Weights
from profund.learners.combined.ridge import invert
from profund.learners.combined.views import distances

_MOST_PROTEINS = 2500
_RIDGE, _VIEWS_WEIGHT, _SPARSE_WEIGHT = 0.3, 2.0, 0.3
_POWER = 0.5  # a Laplacian kernel: sharp for close relatives, yet still felt from afar
_TRUST, _REACH = 0.15, 4.0
"""How strongly each parameter's logarithm is drawn to its start, and how far it may go."""
_EFFORT = {"maxfun": 10, "ftol": 1e-3}


def tune(placed: Placed, labels: Bools, clusters: Ints) -> Weights:
    from scipy.optimize import minimize  # slow to import, and predicting never needs it

    # Whole clusters, so that the sample has as many relatives as the training set.
    shuffled = np.random.default_rng(0).permutation(clusters.max() + 1)[clusters]
    rows = np.sort(np.argsort(shuffled, kind="stable")[:_MOST_PROTEINS])
    objective = Objective(placed.take(rows), labels[rows])
    origin = np.zeros(len(objective.start))
    bounds = [(-_REACH, _REACH)] * len(origin)
    best = minimize(objective, origin, jac=True, method="L-BFGS-B", bounds=bounds, options=_EFFORT)
    return objective.weights(best.x)


class Objective:
    """The Brier score and its gradient, by the logarithm of each parameter over its start."""

    def __init__(self, placed: Placed, labels: Bools) -> None:
        self.labels, self.targets = labels, (labels - labels.mean(axis=0)).astype(np.float32)
        self.distances = [distances(points, points) ** _POWER for points in placed.points]
        self.products = [
            (x @ x.T).astype(np.float32).toarray() for x in (placed.domains, placed.homologues)
        ]
        views = np.ones(len(placed.points))
        self.start = np.r_[views * _VIEWS_WEIGHT / max(len(views), 1), views, [_SPARSE_WEIGHT] * 2]
        self.unit: float | None = None

    def weights(self, logs: Floats) -> Weights:
        *values, domains, homologues = (self.start * np.exp(logs)).tolist()
        views, sharpness = np.reshape(values, (2, -1))
        return Weights(views, sharpness, domains, homologues, _RIDGE, _POWER)

    def __call__(self, logs: Floats) -> tuple[float, Floats]:
        weights = self.weights(logs)
        sharpness = weights.sharpness.tolist()
        factors = [*weights.views.tolist(), weights.domains, weights.homologues]
        kernels = [np.exp(-s * d) for s, d in zip(sharpness, self.distances, strict=True)]
        kernels += self.products
        gram = np.zeros_like(kernels[0])
        for factor, kernel in zip(factors, kernels, strict=True):
            gram += factor * kernel
        inverse = invert(gram, weights.ridge)
        duals, pivots = inverse @ self.targets, inverse.diagonal()[:, None]
        estimates = self.labels - duals / pivots
        errors = estimates.clip(0, 1) - self.labels
        loss = float(np.square(errors).sum() + _TRUST * logs @ logs)

        # The chain rule, through the duals and the pivots, back to each cell of the matrix.
        slopes = 2 * errors * (estimates > 0) * (estimates < 1) / pivots
        by_cell = (inverse @ slopes) @ duals.T
        by_cell -= (inverse * (slopes * duals / pivots).sum(axis=1)) @ inverse
        by_factor = [f * np.vdot(by_cell, k) for f, k in zip(factors, kernels, strict=True)]
        by_sharpness = [
            -f * s * np.vdot(by_cell, k * d)
            for f, s, k, d in zip(factors, sharpness, kernels, self.distances, strict=False)
        ]
        gradient = np.r_[by_factor[:-2], by_sharpness, by_factor[-2:]] + 2 * _TRUST * logs
        # The optimiser's first step is the gradient itself, so that is scaled to a length of 1.
        self.unit = self.unit or max(float(np.linalg.norm(gradient)), _TRUST)
        return loss / self.unit, gradient / self.unit
