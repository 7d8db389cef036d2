"""From scores to labels. Predicting and evaluating share these rules, which never see the truth."""

from dataclasses import replace

import numpy as np

from profund.arrays import Bools, Ints
from profund.learners.base import Scores

NO_CALL = -1
LIKELY = 0.5
"""The probability from which a further label is called."""


def tied_best(scores: Scores) -> Bools:
    """(proteins, classes). The classes with a protein's highest value; none without a call."""
    if scores.best is not None:
        return best_class(scores)[:, None] == np.arange(scores.values.shape[1])
    highest = scores.values.max(axis=1, keepdims=True)
    return (scores.values == highest) & scores.covered[:, None]


def best_class(scores: Scores) -> Ints:
    """Each protein's one best class, the first of several that tie, or `NO_CALL`."""
    best = scores.values.argmax(axis=1) if scores.best is None else scores.best
    return np.where(scores.covered, best, NO_CALL)


def called(scores: Scores, *, calibrated: bool, multilabel: bool) -> Bools:
    """(proteins, classes). The best class and, where a protein may have several, the others.

    Those are the likely classes if the scores are probabilities, else the ones tied with the best.
    """
    if multilabel and not calibrated:
        return tied_best(replace(scores, best=None))
    calls: Bools = best_class(scores)[:, None] == np.arange(scores.values.shape[1])
    if multilabel:
        calls |= (scores.values >= LIKELY) & scores.covered[:, None]
    return calls
