"""Threads that share a job, and report how far it is."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@dataclass(frozen=True)
class Workers:
    """A function that takes workers advances them by 1 in all, through `map` or `share`."""

    threads: int = field(default_factory=usable_cores)
    advance: Callable[[float], None] = lambda fraction: None

    def share(self, fraction: float) -> "Workers":
        """The same workers, for that fraction of the job."""
        return Workers(self.threads, lambda step: self.advance(step * fraction))

    def map(
        self,
        function: Callable[[Item], Result],
        items: Sequence[Item],
        cost: Callable[[Item], float] = lambda item: 1,
    ) -> Iterator[Result]:
        """The results in order. Only a `function` that releases the GIL runs faster for it."""
        costs = [cost(item) or 1 for item in items]
        total = sum(costs)
        if not items:
            self.advance(1)
        pool = ThreadPoolExecutor(self.threads)
        try:
            for result, spent in zip(pool.map(function, items), costs, strict=True):
                self.advance(spent / total)
                yield result
        finally:
            pool.shutdown(cancel_futures=True)
