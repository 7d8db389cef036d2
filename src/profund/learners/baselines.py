"""Rules that know nothing about a protein: the figures that any method has to beat."""

import zlib
from dataclasses import dataclass

import numpy as np

from profund.arrays import Bools, Floats, Ints
from profund.features.table import Features, Kind
from profund.learners.base import Examples, Learner, Predictor, Scores
from profund.learners.common import NO_EXAMPLES, classes_of_others, classes_present


@dataclass(frozen=True)
class Commonest(Learner):
    """A class's value is the fraction of the training proteins that it holds."""

    @property
    def needs(self) -> tuple[Kind, ...]:
        return ()

    def fit(self, examples: Examples) -> "CommonestPredictor":
        return CommonestPredictor(_frequencies(examples.labels.sum(axis=0), len(examples)))

    def jackknife(self, examples: Examples) -> Scores:
        counts = examples.labels.sum(axis=0) - examples.labels
        return Scores.of(_frequencies(counts, len(examples) - 1), no_call=NO_EXAMPLES)


@dataclass(frozen=True)
class CommonestPredictor(Predictor):
    frequencies: Floats

    def score(self, features: Features) -> Scores:
        values = np.tile(self.frequencies, (len(features["composition"]), 1))
        return Scores.of(values, no_call=NO_EXAMPLES)


@dataclass(frozen=True)
class RandomGuess(Learner):
    """Every class that has a member is equally likely to come first."""

    @property
    def needs(self) -> tuple[Kind, ...]:
        return ()

    def fit(self, examples: Examples) -> "RandomPredictor":
        return RandomPredictor(classes_present(examples.labels))

    def jackknife(self, examples: Examples) -> Scores:
        return _guesses(examples.features, classes_of_others(examples.labels))


@dataclass(frozen=True)
class RandomPredictor(Predictor):
    present: Bools

    def score(self, features: Features) -> Scores:
        return _guesses(features, self.present)


def _frequencies(counts: Ints, proteins: int) -> Floats:
    return np.where(counts > 0, counts / max(proteins, 1), -np.inf)


def _guesses(features: Features, present: Bools) -> Scores:
    draws = np.empty((len(features["composition"]), present.shape[-1]))
    # Each protein seeds its own draw, which therefore does not depend on the batch.
    for row, composition in zip(draws, features["composition"], strict=True):
        np.random.default_rng(zlib.crc32(composition.tobytes())).random(out=row)
    return Scores.of(np.where(present, draws, -np.inf), no_call=NO_EXAMPLES)
