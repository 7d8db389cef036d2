"""Labelled proteins with their features: what training and evaluating both start from."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from profund.arrays import Sparse
from profund.dataset import Dataset
from profund.errors import DataError
from profund.evaluation import findings, protocols
from profund.evaluation.metrics import measure
from profund.evaluation.results import Evaluation, Result
from profund.evaluation.splits import Clustering
from profund.features import composition
from profund.features.recipe import Featuriser
from profund.features.table import Features
from profund.features.toolbox import Toolbox
from profund.files.streams import FilePath
from profund.hierarchy import Hierarchy, with_ancestors
from profund.jobs.computing import all_against_all, compute_features
from profund.learners.base import Examples, Learner
from profund.learners.baselines import Commonest, RandomGuess
from profund.learners.best_hit import BestHit
from profund.learners.hierarchical import Hierarchical
from profund.methods import Method
from profund.model import Exemplars, Model
from profund.runtime import Runtime

MAX_PAIRS = 100_000_000
"""The most proteins times classes."""

_BASELINES = {"best-hit": BestHit(), "commonest": Commonest(), "random": RandomGuess()}
_RARE = 5

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Entry:
    """A method, with the features that it reads."""

    method: Method
    featuriser: Featuriser
    features: Features


@dataclass(frozen=True)
class Study:
    dataset: Dataset
    hierarchy: Hierarchy | None
    entries: Sequence[Entry]
    homologues: Sparse
    identity: Sparse
    clustering: Clustering
    folds: int
    runtime: Runtime

    @classmethod
    def prepare(
        cls,
        dataset: Dataset,
        methods: Sequence[Method],
        toolbox: Toolbox,
        runtime: Runtime,
        *,
        hierarchy: FilePath,
        identity: float = protocols.IDENTITY,
        folds: int = protocols.FOLDS,
    ) -> Self:
        dataset, tree = with_ancestors(dataset, hierarchy)
        _check_classes(dataset)
        proteins = dataset.proteins
        kinds = [[k for k in method.learner().needs if k != "homologues"] for method in methods]
        featurisers = [
            toolbox.for_training(own, method.representation, proteins)
            for own, method in zip(kinds, methods, strict=True)
        ]
        features = compute_features(featurisers, proteins, runtime)
        bits, identities = all_against_all(proteins, runtime)
        entries = [
            Entry(m, f, {**x, "homologues": bits} if "homologues" in m.learner().needs else x)
            for m, f, x in zip(methods, featurisers, features, strict=True)
        ]
        clustering = protocols.find_clusters(identities, identity, folds)
        return cls(dataset, tree, entries, bits, identities, clustering, folds, runtime)

    @property
    def names(self) -> tuple[str, ...]:
        return self.hierarchy.names if self.hierarchy else self.dataset.classes

    def fit(self) -> Model:
        """A model of all the proteins, by the first method."""
        entry, dataset = self.entries[0], self.dataset
        with self.runtime.working("training"):
            predictor = self._learner(entry.method.learner()).fit(self._examples(entry.features))
        recipe = entry.featuriser.recipe
        if "homologues" in entry.features:
            reference = tuple(protein.sequence for protein in dataset.proteins)
            recipe = replace(recipe, kinds=(*recipe.kinds, "homologues"), reference=reference)
        return Model(
            entry.method,
            dataset.classes,
            self.names,
            dataset.multilabel,
            recipe,
            predictor,
            Exemplars.of(dataset),
        )

    def evaluate(self, protocol: str) -> Evaluation:
        test = protocols.plan(protocol, self.dataset, self.identity, self.clustering, self.folds)
        tested = self.dataset.take(test.rows)
        sequences = [protein.sequence for protein in self.dataset.proteins]
        plain: Features = {
            "homologues": self.homologues,
            "composition": composition.composition(sequences),
        }
        contestants = [(e.method.name, False, e.method.learner(), e.features) for e in self.entries]
        contestants += [(name, True, learner, plain) for name, learner in _BASELINES.items()]
        results = []
        with self.runtime.working("testing") as workers:
            for name, baseline, learner, features in contestants:
                scores = test.score(self._learner(learner), self._examples(features))
                metrics = measure(
                    scores,
                    tested.labels,
                    tested.classes,
                    calibrated=learner.calibrated,
                    multilabel=self.dataset.multilabel,
                    identities=test.identities,
                    clusters=self.clustering.numbers[test.rows],
                )
                results.append(Result(name, baseline, metrics, scores))
                workers.advance(0 if baseline else 1 / len(self.entries))
        calibrated = self.entries[0].method.learner().calibrated
        return Evaluation(
            protocol,
            test.description,
            tested.classes,
            self.names,
            self.dataset.multilabel,
            tuple(protein.id for protein in tested.proteins),
            float(test.identities.max()),
            tuple(results),
            self._telling_domains(),
            findings.disagreements(results[0].scores, tested, self.names) if calibrated else (),
        )

    def _learner(self, learner: Learner) -> Learner:
        return Hierarchical(learner, self.hierarchy.ancestry) if self.hierarchy else learner

    def _examples(self, features: Features) -> Examples:
        return Examples(features, self.dataset.labels, self.clustering.numbers)

    def _telling_domains(self) -> dict[str, tuple[findings.TellingDomain, ...]]:
        for entry in self.entries:
            if "domains" in entry.features:
                families = entry.featuriser.columns("domains"), entry.featuriser.family_names()
                found = findings.telling_domains(
                    entry.features["domains"], self.dataset.labels, *families
                )
                return dict(zip(self.dataset.classes, found, strict=True))
        return {}


def _check_classes(dataset: Dataset) -> None:
    if dataset.labels.size > MAX_PAIRS:
        raise DataError(
            f"{len(dataset):,} proteins in {len(dataset.classes):,} classes is over the limit of "
            f"{MAX_PAIRS:,} pairs of a protein and a class"
        )
    members = dataset.labels.sum(axis=0)
    if rare := [f"{dataset.classes[c]!r} ({members[c]})" for c in np.flatnonzero(members < _RARE)]:
        logger.warning(
            "%d of %d classes have fewer than %d members, too few to learn or test well: %s",
            len(rare),
            len(members),
            _RARE,
            ", ".join(rare[:5] + ["..."] * (len(rare) > 5)),
        )
