"""Domains where a protein has them, and composition where it has none (Cai, Zhou & Chou 2003)."""

from dataclasses import dataclass, field, replace

import numpy as np

from profund.features.table import Features, Kind
from profund.learners.base import Examples, Learner, Predictor, Scores
from profund.learners.covariant import Covariant, CovariantPredictor
from profund.learners.svm import Svm, SvmPredictor


@dataclass(frozen=True)
class Complement(Learner):
    """The SVM's votes for a protein with a known domain, else the covariant discriminant's."""

    svm: Svm = field(default_factory=Svm)
    """Made to abstain, whatever its own setting."""

    @property
    def needs(self) -> tuple[Kind, ...]:
        return (*self.svm.needs, *Covariant().needs)

    def fit(self, examples: Examples) -> "ComplementPredictor":
        return ComplementPredictor(self._abstaining.fit(examples), Covariant().fit(examples))

    def jackknife(self, examples: Examples) -> Scores:
        return _merge(self._abstaining.jackknife(examples), Covariant().jackknife(examples))

    @property
    def _abstaining(self) -> Svm:
        return replace(self.svm, abstain=True)


@dataclass(frozen=True)
class ComplementPredictor(Predictor):
    svm: SvmPredictor
    covariant: CovariantPredictor

    def score(self, features: Features) -> Scores:
        return _merge(self.svm.score(features), self.covariant.score(features))


def _merge(svm: Scores, covariant: Scores) -> Scores:
    from scipy.stats import rankdata

    # Counting the classes that each one beats puts the discriminant on the scale of votes.
    ruled_out = np.isneginf(covariant.values)
    beaten = rankdata(covariant.values, axis=1) - 1 - ruled_out.sum(axis=1, keepdims=True)
    values = np.where(svm.covered[:, None], svm.values, np.where(ruled_out, -np.inf, beaten))
    return Scores(values, np.where(svm.covered, svm.reasons, covariant.reasons))
