"""Showing how far a job is, on standard error."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

_LOG_SECONDS = 30

logger = logging.getLogger(__name__)


@contextmanager
def showing(title: str) -> Iterator[Callable[[float], None]]:
    """Gives a function that adds a fraction of the job to a bar or, in a log, to a line."""
    if not sys.stderr.isatty():
        yield _Lines(title)
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        speed_estimate_period=120,
    ) as bar:
        task = bar.add_task(title, total=1)
        yield lambda step: bar.advance(task, step)


class _Lines:
    def __init__(self, title: str) -> None:
        self.title = title
        self.done = self.done_before = 0.0
        self.shown_at = time.monotonic()

    def __call__(self, step: float) -> None:
        self.done += step
        elapsed = time.monotonic() - self.shown_at
        if elapsed >= _LOG_SECONDS and self.done_before < self.done < 0.999:
            left = timedelta(
                seconds=round(elapsed * (1 - self.done) / (self.done - self.done_before))
            )
            logger.info("%s: %d%%, about %s left", self.title, 100 * self.done, left)
            self.done_before, self.shown_at = self.done, time.monotonic()
