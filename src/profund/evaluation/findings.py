"""What an evaluation shows about the data itself."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import rel_entr

from profund.arrays import Bools, Sparse
from profund.dataset import Dataset
from profund.learners.base import Scores
from profund.learners.calls import best_class

_DOMAINS_PER_CLASS, _FEWEST_MEMBERS = 5, 2
_CONFIDENT, _MOST_DISAGREEMENTS = 0.8, 100


@dataclass(frozen=True)
class TellingDomain:
    family: str
    name: str
    members: int
    """The class's members that have it."""
    others: int
    """The proteins outside the class that have it."""


@dataclass(frozen=True)
class Disagreement:
    """A confident call against the given labels, which may be the ones in error."""

    id: str
    labels: tuple[str, ...]
    called: str
    confidence: float


def telling_domains(
    domains: Sparse, labels: Bools, accessions: Sequence[str], names: Sequence[str]
) -> list[tuple[TellingDomain, ...]]:
    """For each class, the families that are most enriched in it, by the likelihood ratio."""
    present = (domains != 0).T.tocsr().astype(int)
    totals, telling = present.sum(axis=1), []
    for members in labels.T:
        inside, expected = present @ members, totals * members.mean()
        ratios = rel_entr(inside, expected) + rel_entr(totals - inside, totals - expected)
        enriched = np.flatnonzero((inside > expected) & (inside >= _FEWEST_MEMBERS))
        best = enriched[np.argsort(-ratios[enriched], kind="stable")[:_DOMAINS_PER_CLASS]]
        telling.append(
            tuple(
                TellingDomain(accessions[f], names[f], int(inside[f]), int(totals[f] - inside[f]))
                for f in best
            )
        )
    return telling


def disagreements(
    scores: Scores, dataset: Dataset, names: Sequence[str]
) -> tuple[Disagreement, ...]:
    """The most confident first. `scores` must be probabilities."""
    rows, best = np.arange(len(dataset)), best_class(scores)
    confidence = scores.values[rows, best]
    wrong = rows[scores.covered & ~dataset.labels[rows, best] & (confidence >= _CONFIDENT)]
    return tuple(
        Disagreement(
            dataset.proteins[row].id,
            tuple(names[column] for column in np.flatnonzero(dataset.labels[row]).tolist()),
            names[best[row]],
            float(confidence[row]),
        )
        for row in wrong[np.argsort(-confidence[wrong], kind="stable")[:_MOST_DISAGREEMENTS]]
    )
