"""Computing each costly feature once: for repeated sequences, for several models, across runs."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

import numpy as np

from profund.arrays import Array
from profund.proteins import Protein
from profund.workers import Workers

BATCH_RESIDUES = 300_000
"""Enough to spread a search's set-up over, and few enough to redo in seconds after a crash."""

_SAVE_SECONDS = 3

Result = TypeVar("Result")


class Source(Protocol):
    """Something costly that is a function of one sequence.

    One whose `offloaded` attribute is true leaves the CPU free, and runs beside the others.
    """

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


class Store(Protocol):
    """Where the bytes of results are kept, by a source's key and the sequence."""

    def get(self, source: str, sequences: Sequence[str]) -> dict[str, bytes]: ...

    def put(self, source: str, values: Mapping[str, bytes]) -> None: ...


class Batch:
    """Proteins, with what some sources say about them."""

    def __init__(
        self,
        proteins: Sequence[Protein],
        sources: Iterable[Source],
        workers: Workers,
        cache: Store | None,
    ) -> None:
        self.proteins = proteins
        self.sequences = [protein.sequence for protein in proteins]
        distinct = list(dict.fromkeys(self.sequences))
        needed = {source.key: source for source in sources}
        total = sum(source.cost for source in needed.values())
        abandoned = threading.Event()

        def advance(step: float) -> None:
            if abandoned.is_set():  # only the main thread hears Ctrl-C
                raise CancelledError
            workers.advance(step)

        def obtain(key: str) -> dict[str, bytes]:
            share = Workers(workers.threads, advance).share(needed[key].cost / total)
            return _obtain(needed[key], distinct, share, cache)

        offloaded = [key for key, source in needed.items() if getattr(source, "offloaded", False)]
        with ThreadPoolExecutor(1) as device:
            try:
                elsewhere = device.map(obtain, offloaded)
                self._results = {key: obtain(key) for key in needed if key not in offloaded}
                self._results.update(zip(offloaded, elsewhere, strict=True))
            finally:
                abandoned.set()
        if not needed:
            workers.advance(1)

    def __getitem__(self, source: Source) -> list[Array]:
        results = self._results[source.key]
        return [np.frombuffer(results[sequence], source.dtype) for sequence in self.sequences]


@dataclass(frozen=True)
class Step(Generic[Result]):
    """What is done to each batch of proteins: consult the sources, then finish."""

    sources: Sequence[Source]
    finish: Callable[[Batch], Result]

    def __call__(
        self, proteins: Sequence[Protein], workers: Workers, cache: Store | None
    ) -> Result:
        return self.finish(Batch(proteins, self.sources, workers, cache))


def computed(
    source: Source, sequences: Sequence[str], workers: Workers
) -> Iterator[tuple[str, bytes]]:
    """Each sequence with its result, as a store keeps it."""
    for sequence, value in zip(sequences, source.compute(sequences, workers), strict=True):
        yield sequence, value.tobytes()


def _obtain(
    source: Source, sequences: list[str], workers: Workers, cache: Store | None
) -> dict[str, bytes]:
    results = cache.get(source.key, sequences) if cache else {}
    missing = [sequence for sequence in sequences if sequence not in results]
    share = sum(map(len, missing)) / max(sum(map(len, sequences)), 1)
    workers.advance(1 - share)
    if not missing:
        return results
    unsaved, saved_at = {}, time.monotonic()
    try:
        for sequence, value in computed(source, missing, workers.share(share)):
            results[sequence] = unsaved[sequence] = value
            if cache and time.monotonic() > saved_at + _SAVE_SECONDS:
                cache.put(source.key, unsaved)
                unsaved, saved_at = {}, time.monotonic()
    finally:
        if cache and unsaved:
            cache.put(source.key, unsaved)
    return results
