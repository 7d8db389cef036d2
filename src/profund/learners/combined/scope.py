"""Which proteins a model has grounds to judge."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from profund.arrays import Array, Floats, Ints
from profund.features.pooling import LENGTH, SHUFFLED
from profund.features.table import Features
from profund.learners.base import Examples
from profund.learners.common import occupied

TOO_SHORT = "shorter than the proteins that the model knows"
UNNATURAL = "reads like residues in random order"
UNFAMILIAR = "unlike any protein that the model was trained on"

_PEPTIDE_LENGTH = 30
_SHUFFLED_LOGITS, _USUAL_QUANTILE, _MOST_SHUFFLED = (-2.0, 0.0), 0.97, 0.1
_FAR_QUANTILE, _FAR_MARGIN = 0.99, 1.25
_RELATED_BITS, _TYPICAL_FAMILY = 40, 0.3


@dataclass(frozen=True)
class Scope:
    """Limits drawn from the training set, so that a model of peptides still judges peptides."""

    shortest: float
    """The logarithm of a length."""
    most_shuffled: float
    farthest: float
    """From the nearest training protein."""
    hallmarks: Ints
    """The families that are typical of some class."""

    @classmethod
    def fit(cls, examples: Examples, held_out_distances: Floats) -> Self:
        traits, hallmarks = examples.features["traits"], np.zeros(0, int)
        if "domains" in examples.features:
            members = (examples.features["domains"] != 0).T.astype(float) @ examples.labels
            typical = np.maximum(_TYPICAL_FAMILY * examples.labels.sum(axis=0), 2)
            hallmarks = np.flatnonzero((members >= typical).any(axis=1))
        artificial = np.mean(traits[:, SHUFFLED] > _SHUFFLED_LOGITS[1]) > _MOST_SHUFFLED
        usual = np.clip(np.quantile(traits[:, SHUFFLED], _USUAL_QUANTILE), *_SHUFFLED_LOGITS)
        return cls(
            shortest=min(
                math.log(_PEPTIDE_LENGTH - 0.5), float(np.quantile(traits[:, LENGTH], 0.02)) - 0.4
            ),
            most_shuffled=float(np.finfo(np.float32).max if artificial else usual),
            farthest=_FAR_MARGIN * float(np.quantile(held_out_distances, _FAR_QUANTILE)),
            hallmarks=hallmarks,
        )

    def reasons(self, features: Features, distances: Floats) -> Array:
        """Why each protein gets no call, or "". A relative or a fitting domain overrules doubt."""
        traits = features["traits"]
        related = has_domain = has_hallmark = np.zeros(len(traits), bool)
        if "homologues" in features:
            related = occupied(features["homologues"] >= _RELATED_BITS)
        if "domains" in features:
            found = features["domains"] != 0
            has_domain, has_hallmark = occupied(found), occupied(found[:, self.hallmarks])
        doubts = [
            (traits[:, LENGTH] < self.shortest) & ~related,
            (traits[:, SHUFFLED] > self.most_shuffled) & ~related & ~has_domain,
            (distances > self.farthest) & ~related & ~has_hallmark,
        ]
        return np.select(doubts, [TOO_SHORT, UNNATURAL, UNFAMILIAR], "").astype(object)
