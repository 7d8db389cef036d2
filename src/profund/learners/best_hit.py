"""The classes of the training protein that aligns best."""

from dataclasses import dataclass

import numpy as np

from profund.arrays import Bools, Ints, Sparse
from profund.features.table import Features, Kind
from profund.learners.base import Examples, Learner, Predictor, Scores
from profund.learners.neighbours import closest_members

NO_HIT = "no alignment to a training protein"


@dataclass(frozen=True)
class BestHit(Learner):
    """A class's value is the best alignment score to one of its members, with no cut-off."""

    @property
    def needs(self) -> tuple[Kind, ...]:
        return ("homologues",)

    def fit(self, examples: Examples) -> "BestHitPredictor":
        return BestHitPredictor(examples.labels)

    def jackknife(self, examples: Examples) -> Scores:
        return _scores(examples.features["homologues"], examples.labels, np.arange(len(examples)))


@dataclass(frozen=True)
class BestHitPredictor(Predictor):
    labels: Bools

    def score(self, features: Features) -> Scores:
        return _scores(features["homologues"], self.labels)


def _scores(homologues: Sparse, labels: Bools, themselves: Ints | None = None) -> Scores:
    bits, members = closest_members(homologues, labels, themselves=themselves)
    return Scores.of(np.where(members >= 0, bits, -np.inf), no_call=NO_HIT, neighbours=members)
