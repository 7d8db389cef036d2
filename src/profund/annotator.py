"""From a batch of proteins and their features to predictions."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from profund.arrays import Floats, Ints
from profund.encoder.heads import SEGMENT_NAMES
from profund.features.batch import Batch, Source
from profund.features.domains import DomainSearch
from profund.features.recipe import Featuriser
from profund.features.table import Features
from profund.files.hits import HitTable
from profund.learners.base import Scores
from profund.learners.calls import best_class, called
from profund.model import Model
from profund.predictions import (
    Breakdown,
    Call,
    Domain,
    Neighbour,
    Prediction,
    RankedClass,
    Segment,
    Vote,
)

_NEIGHBOURS, _NEIGHBOUR_BITS = 5, 35


@dataclass(frozen=True)
class Caller:
    """One model, with what makes its features."""

    model: Model
    featuriser: Featuriser

    def calls(self, batch: Batch, *, evidence: bool) -> list[Call]:
        model, features = self.model, self.featuriser(batch)
        scores = model.predictor.score(features)
        calibrated, best = model.calibrated, best_class(scores)
        chosen = called(scores, calibrated=calibrated, multilabel=model.multilabel)
        orders = np.argsort(-scores.values, axis=1, kind="stable")
        calls = []
        for row, protein in enumerate(batch.proteins):
            if reason := protein.problem or scores.reasons[row]:
                calls.append(Call(reason=reason))
                continue
            order = orders[row]
            others = order[chosen[row, order] & (order != best[row])]
            labels = self._ranked(scores, row, np.r_[best[row], others], calibrated)
            ranking = self._ranked(scores, row, order, calibrated) if evidence else ()
            calls.append(Call(labels[0].name, labels[0].probability, "", labels, ranking))
        if not evidence:
            return calls
        reasoning = self._breakdowns(batch, features, best), self._neighbours(batch)
        return [
            call if call.reason else replace(call, breakdown=breakdown, neighbours=neighbours)
            for call, breakdown, neighbours in zip(calls, *reasoning, strict=True)
        ]

    def _ranked(
        self, scores: Scores, row: int, columns: Ints, calibrated: bool
    ) -> tuple[RankedClass, ...]:
        model, ranked = self.model, []
        for column, value in zip(
            columns.tolist(), scores.values[row, columns].tolist(), strict=True
        ):
            member = -1 if scores.neighbours is None else scores.neighbours[row, column]
            neighbour = model.exemplars.ids[member] if model.exemplars and member >= 0 else None
            probability = value if calibrated else None
            score = None if calibrated or value == -np.inf else value
            label, name = model.classes[column], model.names[column]
            ranked.append(RankedClass(label, name, probability, score, neighbour))
        return tuple(ranked)

    def _breakdowns(self, batch: Batch, features: Features, best: Ints) -> list[Breakdown | None]:
        parts = self.model.predictor.explain(features, np.maximum(best, 0))
        if parts is None:
            return [None] * len(best)
        terms = np.c_[parts.baseline, parts.domains.sum(axis=1), parts.homologues, parts.embedding]
        ends = parts.domains.indptr[1:-1]
        columns, values = np.split(parts.domains.indices, ends), np.split(parts.domains.data, ends)
        votes = map(self._votes, self._found(batch), columns, values)
        return [
            Breakdown(sum(row), row[0], row[1], row[2], row[3], cast)
            for row, cast in zip(terms.tolist(), votes, strict=True)
        ]

    def _found(self, batch: Batch) -> list[tuple[Domain, ...]]:
        """All the domains that the model saw, overlapping or not."""
        if search := self.featuriser.domains:
            return [search.named(hits) for hits in batch[search]]
        return _domains(batch, self.featuriser.hits)

    def _votes(self, found: Sequence[Domain], columns: Ints, values: Floats) -> tuple[Vote, ...]:
        accessions, votes = self.featuriser.columns("domains"), []
        for value, column in sorted(zip(values.tolist(), columns, strict=True), reverse=True):
            copies = [domain for domain in found if domain.family == accessions[column]]
            spans = tuple((copy.start, copy.end) for copy in copies if copy.start and copy.end)
            votes.append(Vote(accessions[column], copies[0].name, value, spans))
        return tuple(votes)

    def _neighbours(self, batch: Batch) -> Iterator[tuple[Neighbour, ...]]:
        search, exemplars = self.featuriser.homologues, self.model.exemplars
        if not (search and exemplars):
            yield from [()] * len(batch.proteins)
            return
        starts, columns = exemplars.labels.indptr, exemplars.labels.indices
        for found in batch[search]:
            related = found[(found["identity"] > 0) & (found["score"] >= _NEIGHBOUR_BITS)]
            yield tuple(
                Neighbour(
                    exemplars.ids[row],
                    identity,
                    bits,
                    tuple(self.model.names[c] for c in columns[starts[row] : starts[row + 1]]),
                )
                for row, bits, identity, _ in related[:_NEIGHBOURS].tolist()
            )


@dataclass(frozen=True)
class Annotator:
    callers: Sequence[Caller]
    shown_domains: DomainSearch | HitTable
    evidence: bool

    @property
    def sources(self) -> list[Source]:
        shown = [self.shown_domains] if isinstance(self.shown_domains, DomainSearch) else []
        return [*(s for caller in self.callers for s in caller.featuriser.sources), *shown]

    def __call__(self, batch: Batch) -> list[Prediction]:
        names = [caller.model.name for caller in self.callers]
        answers = zip(*(c.calls(batch, evidence=self.evidence) for c in self.callers), strict=True)
        parts = answers, _domains(batch, self.shown_domains), self._segments(batch)
        predictions = []
        for protein, calls, domains, segments in zip(batch.proteins, *parts, strict=True):
            by_name = dict(zip(names, calls, strict=True))
            note = "; ".join(filter(None, [*_reasons(by_name), protein.note]))
            heading = protein.id, protein.description, len(protein.sequence)
            found = ((), ()) if protein.problem else (domains, segments)
            predictions.append(Prediction(*heading, by_name, *found, note))
        return predictions

    def _segments(self, batch: Batch) -> list[tuple[Segment, ...]]:
        for caller in self.callers:
            if (embedder := caller.featuriser.embedder) and embedder.heads:
                found = (embedder.segments(record).tolist() for record in batch[embedder])
                return [
                    tuple(Segment(SEGMENT_NAMES[k], a, b) for k, a, b in rows) for rows in found
                ]
        return [()] * len(batch.proteins)


def _domains(batch: Batch, source: DomainSearch | HitTable | None) -> list[tuple[Domain, ...]]:
    if isinstance(source, DomainSearch):
        return [source.placed(hits) for hits in batch[source]]
    listed = (source.of(protein.id) if source else () for protein in batch.proteins)
    return [
        tuple(
            Domain(hit.family, hit.name, hit.start, hit.end, hit.score, hit.evalue)
            for hit in sorted(dict.fromkeys(hits), key=lambda hit: hit.start or 0)
        )
        for hits in listed
    ]


def _reasons(calls: dict[str, Call]) -> list[str]:
    """Each reason for no call, with the models that give it unless they all do."""
    models = defaultdict(list)
    for name, call in calls.items():
        if call.reason:
            models[call.reason].append(name)
    return [
        reason if len(names) == len(calls) else f"{', '.join(names)}: {reason}"
        for reason, names in models.items()
    ]
