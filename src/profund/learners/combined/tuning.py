"""Choosing the kernels' weights: those with the least leave-one-out error in the training set."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from profund.arrays import Bools, Floats, Ints
from profund.learners.combined.kernel import Placed, Weights
from profund.learners.combined.ridge import invert
from profund.learners.combined.views import distances

_MOST_PROTEINS, _ROUNDS = 2500, 14
_RIDGE, _SPARSE_WEIGHT, _STEEPNESS = 0.3, 0.3, 6.0
_TRUST = 0.3
"""How strongly each parameter's logarithm is drawn to its start, which matters in small sets."""
_REACH = 4.0


def tune(placed: Placed, labels: Bools, clusters: Ints) -> Weights:
    # Whole clusters, so that the sample has as many relatives as the training set.
    shuffled = np.random.default_rng(0).permutation(clusters.max() + 1)[clusters]
    rows = np.sort(np.argsort(shuffled, kind="stable")[:_MOST_PROTEINS])
    objective = _Objective(placed.take(rows), labels[rows])
    bounds = [(-_REACH, _REACH)] * len(objective.start)
    options = {"maxfun": _ROUNDS, "maxiter": _ROUNDS}
    origin = np.zeros(len(bounds))
    best = minimize(objective, origin, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
    return objective.unpack(best.x)[0]


class _Objective:
    """The loss and its gradient, for the logarithm of each parameter over its starting value."""

    def __init__(self, placed: Placed, labels: Bools) -> None:
        self.labels, self.prior = labels, labels.mean(axis=0)
        self.multilabel = bool((labels.sum(axis=1) > 1).any())
        self.distances = [distances(points, points) for points in placed.points]
        self.products = [
            (x @ x.T).astype(np.float32).toarray() for x in (placed.domains, placed.homologues)
        ]
        views = len(placed.points)
        self.start = np.r_[
            np.full(views, 2 / max(views, 1)), np.ones(views), [_SPARSE_WEIGHT] * 2, _STEEPNESS
        ]

    def unpack(self, logs: Floats) -> tuple[Weights, float]:
        *values, domains, homologues, steepness = (self.start * np.exp(logs)).tolist()
        views, sharpness = np.reshape(values, (2, -1))
        return Weights(views, sharpness, domains, homologues, _RIDGE), steepness

    def __call__(self, logs: Floats) -> tuple[float, Floats]:
        weights, steepness = self.unpack(logs)
        exponents = [
            -s * d for s, d in zip(weights.sharpness.tolist(), self.distances, strict=True)
        ]
        factors = [*weights.views.tolist(), weights.domains, weights.homologues]
        kernels = [*map(np.exp, exponents), *self.products]
        gram = np.zeros_like(kernels[0])
        for factor, kernel in zip(factors, kernels, strict=True):
            gram += factor * kernel
        inverse = invert(gram, weights.ridge)
        pivots = inverse.diagonal()[:, None]
        duals = inverse @ (self.labels - self.prior).astype(np.float32)
        loss, slopes, by_steepness = self._loss(self.labels - duals / pivots, steepness)

        # The chain rule, through the duals and the pivots, back to each cell of the matrix.
        scaled = (slopes / pivots).astype(np.float32)
        by_cell = (inverse @ scaled) @ duals.T
        by_cell -= (inverse * (scaled * duals / pivots).sum(axis=1)) @ inverse
        by_factor = [f * np.vdot(by_cell, k) for f, k in zip(factors, kernels, strict=True)]
        by_sharpness = [
            f * np.vdot(by_cell, k * e)
            for f, k, e in zip(factors, kernels, exponents, strict=False)
        ]
        gradient = np.r_[by_factor[:-2], by_sharpness, by_factor[-2:], by_steepness]
        # Scaled so that the optimiser's first step, which is the gradient, is a sensible one.
        size = len(self.labels) / 30 + 1
        return float(loss + _TRUST * logs @ logs) / size, (gradient + 2 * _TRUST * logs) / size

    def _loss(self, estimates: Floats, steepness: float) -> tuple[float, Floats, float]:
        """The loss, and its derivatives by the estimates and by the logarithm of `steepness`."""
        if self.multilabel:
            errors = estimates.clip(0, 1) - self.labels
            return (
                2 * float(np.square(errors).sum()),
                4 * errors * (estimates > 0) * (estimates < 1),
                0,
            )
        logs = log_softmax(steepness * estimates, axis=1)
        slopes = steepness * (np.exp(logs) - self.labels)
        return -float(logs[self.labels].sum()), slopes, float(np.vdot(slopes, estimates))
