"""How work is run. Nothing here changes a result."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Generic, TypeVar

from threadpoolctl import threadpool_limits

from profund.errors import UsageError
from profund.features.batch import Batch, Source
from profund.features.cache import FeatureCache
from profund.folders import CHECKPOINTS, cache_folder, make_private
from profund.progress import showing
from profund.proteins import Protein
from profund.workers import Workers, usable_cores

Result = TypeVar("Result")


@dataclass(frozen=True)
class Step(Generic[Result]):
    """What is done to each batch of proteins: consult the sources, then finish."""

    sources: Sequence[Source]
    finish: Callable[[Batch], Result]

    def __call__(
        self, proteins: Sequence[Protein], workers: Workers, cache: FeatureCache | None
    ) -> Result:
        return self.finish(Batch(proteins, self.sources, workers, cache))


@dataclass(frozen=True, kw_only=True)
class Runtime:
    threads: int | None = None
    """By default, the cores that the process may use."""
    cache: bool = True
    """Whether features are kept between runs."""
    progress: bool = False
    """Whether to show progress on standard error."""
    device: str = "cpu"
    """Where the encoder runs."""
    scheduler: str | None = None
    """The address of a Dask cluster to run on."""

    def __post_init__(self) -> None:
        if self.threads is not None and self.threads < 1:
            raise UsageError(f"threads must be at least 1, not {self.threads}")

    @contextmanager
    def working(self, title: str) -> Iterator[Workers]:
        threads = self.threads or usable_cores()
        display = showing(title) if self.progress else nullcontext(lambda step: None)
        with threadpool_limits(threads), display as advance:
            yield Workers(threads, advance)

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A folder for a long job's checkpoints: in the cache, unless that is off or unusable."""
        folder = cache_folder(CHECKPOINTS)
        with suppress(OSError):
            if self.cache:
                make_private(folder)
        with TemporaryDirectory() as fallback:
            yield folder if self.cache and os.access(folder, os.W_OK) else Path(fallback)

    def run(
        self, title: str, step: Step[Result], batches: Iterable[Sequence[Protein]], residues: int
    ) -> Iterator[Result]:
        """The step's result for each batch, in order. `residues` is the total of all batches."""

        def share(batch: Sequence[Protein]) -> float:
            return sum(len(protein.sequence) for protein in batch) / max(residues, 1)

        cache = FeatureCache() if self.cache else None
        # Sources bring their own threads, and one BLAS thread always sums in the same order.
        with self.working(title) as workers, threadpool_limits(1):
            for batch in batches:
                yield step(batch, workers.share(share(batch)), cache)


DEFAULT_RUNTIME = Runtime()
