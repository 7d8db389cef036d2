"""How work is run. Nothing here changes a result, but for the way that a device rounds."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from threadpoolctl import threadpool_limits

from profund.errors import UsageError
from profund.features.batch import Step
from profund.features.cache import FeatureCache
from profund.folders import CHECKPOINTS, cache_folder, make_private
from profund.progress import showing
from profund.proteins import Protein
from profund.workers import Workers, usable_cores

Result = TypeVar("Result")


@dataclass(frozen=True, kw_only=True)
class Runtime:
    threads: int | None = None
    """By default, the cores that the process may use."""
    cache: bool = True
    """Whether features are kept between runs."""
    progress: bool = False
    """Whether to show progress on standard error."""
    device: str = "cpu"
    """Where the encoder runs: cpu, cuda, cuda:N, or `torch:` and any device of torch's."""
    scheduler: str | None = None
    """The address of a Dask cluster to run on."""

    def __post_init__(self) -> None:
        if self.threads is not None and self.threads < 1:
            raise UsageError(f"threads must be at least 1, not {self.threads}")
        if not re.fullmatch(r"cpu|cuda(:\d+)?|torch:.+", self.device):
            raise UsageError(f"unknown device {self.device!r}: choose cpu, cuda or cuda:N")
        if self.scheduler is not None:  # then the device is the workers' own
            if not self.scheduler.strip():
                raise UsageError("the scheduler's address is empty")
            _require("distributed", "cluster", "a scheduler")
        elif self.device != "cpu":
            _require("torch", "gpu", f"the device {self.device}")
            from profund.encoder.torch_network import open_device

            open_device(self.device)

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
            if self.scheduler is None:
                for batch in batches:
                    yield step(batch, workers.share(share(batch)), cache)
                return
            from profund.cluster import run_on_cluster

            with closing(run_on_cluster(self.scheduler, step, batches, cache)) as results:
                for batch, result in results:
                    workers.advance(share(batch))
                    yield result


def _require(module: str, extra: str, purpose: str) -> None:
    if find_spec(module) is None:
        raise UsageError(
            f"{purpose} needs the extra {extra!r}: in a clone, pip install '.[{extra}]'"
        )


DEFAULT_RUNTIME = Runtime()
