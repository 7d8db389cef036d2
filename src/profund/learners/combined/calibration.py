"""From the regression's estimates to probabilities, learned on proteins that it had not seen."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.special import expit, logit, softmax

from profund.arrays import Bools, Floats

_KNOTS = np.array([-1, 0, 0.02, 0.06, 0.15, 0.35, 0.65, 2])
_START = np.array([6.0] * (len(_KNOTS) - 1) + [0] * 6)
_TRUST = np.array([0.02] * (len(_KNOTS) - 1) + [0.1] * 5 + [0.01])
_BIAS_TRUST = 2.0
_MOST_PAIRS = 600_000


@dataclass(frozen=True)
class Calibration:
    """A class's logit rises with its estimate, more or less steeply as the protein is remote."""

    multilabel: bool
    prior: Floats
    """Each class's share of the training proteins."""
    slopes: Floats
    biases: Floats

    @classmethod
    def fit(
        cls,
        estimates: Floats,
        remoteness: Floats,
        labels: Bools,
        prior: Floats,
        *,
        multilabel: bool,
    ) -> "Calibration":
        from scipy.optimize import minimize  # slow to import, and predicting never needs it

        step = -(-labels.size // _MOST_PAIRS)
        terms, labels = _terms(estimates[::step], remoteness[::step], prior), labels[::step]
        # As in Platt scaling, a few examples never justify certainty.
        doubt = 2 / (len(labels) + 4)
        targets = (1 - doubt) * labels + doubt * prior
        start = np.r_[_START, np.zeros(len(prior))]
        start[len(_START) - 1] = -3 * multilabel
        trust = np.r_[_TRUST, np.full(len(prior), _BIAS_TRUST)]
        # Each parameter in units that suit its term, or the optimiser takes hundreds of steps.
        curvature = prior * (1 - prior) + 0.01
        by_term = np.einsum("ict,ict,c->t", terms, terms, curvature.astype(np.float32))
        units = 1 / np.sqrt(np.r_[by_term, len(labels) * curvature] + 2 * trust)

        def model(parameters: Floats) -> "Calibration":
            return cls(multilabel, prior, *np.split(start + parameters * units, [len(_START)]))

        def loss(parameters: Floats) -> tuple[float, Floats]:
            chances, shift = (
                model(parameters)._chances(terms).clip(1e-12, 1 - 1e-12),
                parameters * units,
            )
            value = -np.vdot(targets, np.log(chances))
            if multilabel:
                value -= np.vdot(1 - targets, np.log1p(-chances))
            errors = chances - targets
            gradient = np.r_[np.tensordot(errors, terms), errors.sum(axis=0)] + 2 * trust * shift
            return value + trust @ shift**2, gradient * units

        rising = [(-s / u, None) for s, u in zip(start[: len(_KNOTS) - 1], units, strict=False)]
        bounds = rising + [(None, None)] * (len(start) - len(rising))
        options = {"maxiter": 80, "ftol": 1e-6}
        best = minimize(
            loss, 0 * start, jac=True, method="L-BFGS-B", bounds=bounds, options=options
        )
        return model(best.x)

    def __call__(self, estimates: Floats, remoteness: Floats) -> Floats:
        return self._chances(_terms(estimates, remoteness, self.prior))

    def _chances(self, terms: Floats) -> Floats:
        logits = np.where(self.prior > 0, terms @ self.slopes + self.biases, -np.inf)
        return expit(logits) if self.multilabel else softmax(logits, axis=1)


def _terms(estimates: Floats, remoteness: Floats, prior: Floats) -> Floats:
    """(proteins, classes, terms)."""
    pieces = [estimates.clip(low, high) - max(low, 0) for low, high in pairwise(_KNOTS)]
    bounded, odds = estimates.clip(0, 1), logit(prior.clip(1e-6, 1 - 1e-6)) / 4
    remote = remoteness[:, None]
    behind = bounded - bounded.max(axis=1, keepdims=True)
    others = [remote * bounded, remote * odds, remote, odds, behind, 1.0]
    return np.stack(np.broadcast_arrays(*pieces, *others), axis=2)
