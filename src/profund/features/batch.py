"""Computing each costly feature once: for repeated sequences, for several models, across runs."""

import time
from collections.abc import Iterable, Sequence
from typing import Any, Protocol

import numpy as np

from profund.arrays import Array
from profund.features.cache import FeatureCache
from profund.proteins import Protein
from profund.workers import Workers

BATCH_RESIDUES = 300_000
"""Enough to spread a search's set-up over, and few enough to redo in seconds after a crash."""

_SAVE_SECONDS = 3


class Source(Protocol):
    """Something costly that is a function of one sequence."""

    @property
    def key(self) -> str:
        """Differs whenever the results could."""

    @property
    def dtype(self) -> np.dtype[Any]: ...

    @property
    def cost(self) -> float:
        """Roughly the microseconds for a residue, to weigh progress by."""

    def compute(self, sequences: Sequence[str], workers: Workers) -> Iterable[Array]:
        """A flat array for each sequence, in order."""


class Batch:
    """Proteins, with what some sources say about them."""

    def __init__(
        self,
        proteins: Sequence[Protein],
        sources: Iterable[Source],
        workers: Workers,
        cache: FeatureCache | None,
    ) -> None:
        self.proteins = proteins
        self.sequences = [protein.sequence for protein in proteins]
        distinct = list(dict.fromkeys(self.sequences))
        needed = {source.key: source for source in sources}
        total = sum(source.cost for source in needed.values())
        self._results = {
            key: _obtain(source, distinct, workers.share(source.cost / total), cache)
            for key, source in needed.items()
        }
        if not needed:
            workers.advance(1)

    def __getitem__(self, source: Source) -> list[Array]:
        results = self._results[source.key]
        return [np.frombuffer(results[sequence], source.dtype) for sequence in self.sequences]


def _obtain(
    source: Source, sequences: list[str], workers: Workers, cache: FeatureCache | None
) -> dict[str, bytes]:
    results = cache.get(source.key, sequences) if cache else {}
    missing = [sequence for sequence in sequences if sequence not in results]
    share = sum(map(len, missing)) / max(sum(map(len, sequences)), 1)
    workers.advance(1 - share)
    if not missing:
        return results
    unsaved, saved_at = {}, time.monotonic()
    for sequence, value in zip(missing, source.compute(missing, workers.share(share)), strict=True):
        results[sequence] = unsaved[sequence] = value.tobytes()
        if cache and (sequence is missing[-1] or time.monotonic() > saved_at + _SAVE_SECONDS):
            cache.put(source.key, unsaved)
            unsaved, saved_at = {}, time.monotonic()
    return results
