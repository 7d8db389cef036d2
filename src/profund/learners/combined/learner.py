"""Training `combined`: tune the kernels, solve, and calibrate on held-out estimates."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from profund.arrays import Floats, Ints
from profund.dataset import is_multilabel
from profund.errors import UsageError
from profund.features.table import Kind, select
from profund.learners.base import Examples, Learner, Scores
from profund.learners.combined import ridge
from profund.learners.combined.calibration import Calibration
from profund.learners.combined.kernel import Placed, own_scales
from profund.learners.combined.predictor import CombinedPredictor, remoteness
from profund.learners.combined.scope import Scope
from profund.learners.combined.tuning import tune
from profund.learners.combined.views import distances, fit_views
from profund.learners.common import blocks, classes_of_others

EVIDENCE: tuple[Kind, ...] = ("domains", "homologues", "embedding")
MAX_JACKKNIFE = 15_000
"""Its kernel matrix then takes about 5 GB to invert."""

_JACKKNIFE_FOLDS = 5
_NEGLIGIBLE = 1e-3


@dataclass(frozen=True)
class Combined(Learner):
    """A class's value is its probability."""

    evidence: tuple[Kind, ...] = EVIDENCE

    def __post_init__(self) -> None:
        if not self.evidence or not set(self.evidence) <= set(EVIDENCE):
            raise UsageError(f"the evidence must be one or more of {', '.join(EVIDENCE)}")

    @property
    def calibrated(self) -> bool:
        return True

    @property
    def needs(self) -> tuple[Kind, ...]:
        return (*self.evidence, "traits") if "embedding" in self.evidence else self.evidence

    def fit(self, examples: Examples) -> CombinedPredictor:
        labels, prior = examples.labels, examples.labels.mean(axis=0)
        views = fit_views(examples.features)
        placed = Placed.of(examples.features, views, len(examples))
        weights = tune(placed, labels, examples.clusters)
        solution = ridge.solve(placed, labels - prior, examples.clusters, weights)

        trials = solution.trials
        nearest = [_nearest(placed, trial, solution.landmarks) for trial in trials]
        calibration = Calibration.fit(
            prior + np.vstack([trial.estimates for trial in trials]),
            remoteness(np.concatenate(nearest)),
            np.vstack([labels[trial.rows] for trial in trials]),
            prior,
            multilabel=is_multilabel(labels),
        )
        by_family = weights.domains * (placed.domains.T @ solution.duals)
        by_family[np.abs(by_family) < _NEGLIGIBLE] = 0
        by_homologue = weights.homologues * (placed.homologues.T @ solution.duals)
        scales = weights.homologues * own_scales(placed.homologues)[:, None]
        return CombinedPredictor(
            views,
            weights,
            placed.take(solution.landmarks).points,
            solution.coefficients.astype(np.float32),
            sparse.csr_array(by_family, dtype=np.float32),
            by_homologue.astype(np.float32),
            (scales * solution.duals[: len(scales)]).astype(np.float32),
            calibration,
            Scope.fit(examples, _usual_distances(examples, trials, nearest)) if views else None,
        )

    def check_jackknife(self, proteins: int) -> None:
        if proteins > MAX_JACKKNIFE:
            raise UsageError(
                f"the jackknife of combined takes up to {MAX_JACKKNIFE:,} proteins: use clusters"
            )

    def jackknife(self, examples: Examples) -> Scores:
        """Exact for the regression. Tuning and calibration leave out a fifth at a time."""
        self.check_jackknife(len(examples))
        order = np.random.default_rng(0).permutation(len(examples))
        folds = [np.sort(fold) for fold in np.array_split(order, _JACKKNIFE_FOLDS) if len(fold)]
        everyone, parts = np.arange(len(examples)), []
        for held in folds:
            fitted = self.fit(examples.take(np.setdiff1d(everyone, held)))
            # A class that lies wholly in this fifth must stay possible.
            prior = np.maximum(fitted.calibration.prior, 0.5 / len(examples))
            fitted = replace(fitted, calibration=replace(fitted.calibration, prior=prior))
            placed = Placed.of(examples.features, fitted.views, len(examples))
            targets: Floats = examples.labels - prior
            alone = ridge.solve_exactly(placed, targets, everyone, fitted.weights).trials[0]
            features = dict(select(examples.features, held, training=everyone))
            if "homologues" in features:
                bits = sparse.coo_array(features["homologues"])
                bits.data[bits.col == held[bits.row]] = 0
                features["homologues"] = bits.tocsr()
            nearest = _nearest(placed, alone, everyone)[held]
            parts.append((held, fitted.judge(features, prior + alone.estimates[held], nearest)))
        scores = Scores.gather(parts)
        values = scores.values * classes_of_others(examples.labels)
        if not fitted.calibration.multilabel:
            values /= values.sum(axis=1, keepdims=True)
        return replace(scores, values=values)


def _nearest(placed: Placed, trial: ridge.Trial, landmarks: Ints) -> Floats:
    """Each tried protein's distance to the nearest landmark that was not left out with it."""
    nearest = np.zeros(len(trial.rows))
    if placed.points:
        for block in blocks(len(trial.rows), len(landmarks)):
            rows = trial.rows[block]
            apart = distances(placed.points[0][rows], placed.points[0][landmarks])
            others = trial.groups[rows, None] != trial.groups[landmarks]
            nearest[block] = apart.min(axis=1, where=others, initial=apart.max())
    return nearest


def _usual_distances(
    examples: Examples, trials: tuple[ridge.Trial, ...], nearest: list[Floats]
) -> Floats:
    """How far a new member of a class may be: as far as its clusters are from each other."""
    pairs = np.unique(np.c_[examples.labels.argmax(axis=1), examples.clusters], axis=0)
    scattered = np.bincount(pairs[:, 0])[examples.labels.argmax(axis=1)] > 1
    return np.r_[nearest[0], nearest[1][scattered[trials[1].rows]]]
